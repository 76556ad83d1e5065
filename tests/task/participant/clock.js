// Runs before the page. Frames come only when a test asks, on a clock that only the test moves.
// Timers keep to real time but run 20 times as fast, so that a retry does not take seconds.
(() => {
  /** @type {Map<number, FrameRequestCallback>} */
  const waiting = new Map();
  let handles = 0;
  const clock = {
    nowMs: 1e6,
    frameMs: 1000 / 72,
    draws: false, // drawing without a graphics card is slow, so it is done only for a picture
    realNow: performance.now.bind(performance),
    /** @param {number} frames */
    tick(frames = 1) {
      for (let frame = 0; frame < frames; frame++) {
        clock.nowMs += clock.frameMs;
        const callbacks = [...waiting.values()];
        waiting.clear();
        for (const callback of callbacks) callback(clock.nowMs);
      }
    },
    /** Run until the phase is one of these, for ten seconds at most. @param {string[]} phases */
    until(phases) {
      const phase = () => document.body.dataset.phase ?? "";
      for (let frame = 0; frame < 720 && !phases.includes(phase()); frame++) clock.tick();
      return phase();
    },
  };
  for (const name of /** @type {const} */ (["drawArrays", "clear"])) {
    const real = WebGL2RenderingContext.prototype[name];
    /** @this {WebGL2RenderingContext} @param {unknown[]} given */
    function ifDrawing(...given) {
      if (clock.draws) Reflect.apply(real, this, given);
    }
    WebGL2RenderingContext.prototype[name] = ifDrawing;
  }
  const realTimeout = setTimeout;
  performance.now = () => clock.nowMs;
  Object.assign(window, {
    clock,
    /** @param {() => void} callback @param {number} ms */
    setTimeout: (callback, ms) => realTimeout(callback, ms / 20),
    /** @param {FrameRequestCallback} callback */
    requestAnimationFrame(callback) {
      waiting.set(++handles, callback);
      return handles;
    },
    /** @param {number} handle */
    cancelAnimationFrame: (handle) => waiting.delete(handle),
  });
})();
