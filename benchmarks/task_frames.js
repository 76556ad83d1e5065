// A participant who does trial after trial on the scripted clock, while each frame is timed.
(() => {
  /** @type {any} */
  const { clock, quest } = window;

  /** @param {string} code @param {boolean} isDown */
  const key = (code, isDown) =>
    dispatchEvent(new KeyboardEvent(isDown ? "keydown" : "keyup", { code }));

  /** @param {"go_on" | "answer" | "turn"} what @param {boolean} isDown */
  function act(what, isDown) {
    if (!quest) return key({ go_on: "Space", answer: "KeyF", turn: "ArrowLeft" }[what], isDown);
    const { right } = quest.controllers;
    if (what !== "turn") return right.updateButtonValue("trigger", Number(isDown));
    right.updateAxes("thumbstick", Number(isDown), 0);
    return right.updateButtonValue("squeeze", Number(isDown));
  }

  /** @param {"go_on" | "answer"} what @param {() => void} tick */
  function press(what, tick) {
    act(what, true);
    tick();
    act(what, false);
    tick();
  }

  /** Do so many trials, with a mark in the browser's trace on each side of a frame. @param {number} count */
  async function timeTrials(count) {
    const tick = () => {
      performance.mark("frame");
      clock.tick();
      performance.mark("frame");
    };
    for (let trial = 0; trial < count; trial++) {
      while (document.body.dataset.phase !== "trial") {
        if (document.body.dataset.phase === "ready") tick();
        else press("go_on", clock.tick);
      }
      for (let frame = 0; frame < 144; frame++) {
        if (frame === 50 || frame === 80) act("turn", frame === 50);
        tick();
      }
      press("answer", tick);
      await new Promise((resume) => setTimeout(resume, 100)); // let the trial be saved
    }
    performance.clearMarks();
  }

  Object.assign(window, { timeTrials });
})();
