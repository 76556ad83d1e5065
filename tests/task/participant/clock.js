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
  const gl = /** @type {Record<string, any>} */ (WebGL2RenderingContext.prototype);
  const ofEachFrame =
    /^(clear|drawArrays|viewport|bindFramebuffer|uniform|texImage2D|generateMipmap)/;
  for (const name of Object.keys(gl).filter((name) => ofEachFrame.test(name))) {
    const real = gl[name];
    /** @this {WebGL2RenderingContext} @param {unknown[]} given */
    gl[name] = function (...given) {
      if (clock.draws) real.apply(this, given);
    };
  }
  // iwer asks for the colours of clearing in each frame, which waits for the graphics process.
  const { getParameter, COLOR_CLEAR_VALUE, DEPTH_CLEAR_VALUE, STENCIL_CLEAR_VALUE } = gl;
  const clearing = {
    [COLOR_CLEAR_VALUE]: [0, 0, 0, 0],
    [DEPTH_CLEAR_VALUE]: 1,
    [STENCIL_CLEAR_VALUE]: 0,
  };
  /** @this {WebGL2RenderingContext} @param {number} name */
  gl.getParameter = function (name) {
    return clearing[name] ?? getParameter.call(this, name);
  };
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
