// A short name for the device, for the log. The records have the browser's whole user agent.

// A user agent also names the browsers and systems that it resembles, so the particular come first.
const SYSTEMS = [/Quest( \w+)?/, /Pico( \w+)?/i, /Android|iPad|CrOS/, /Windows|Macintosh|Linux/];
const BROWSERS = [/(Oculus|Pico)Browser\/\d+/, /(Edg|Firefox)\/\d+/, /Chrome\/\d+/, /Safari/];

/** @param {RegExp[]} names */
const first = (names) => names.map((name) => navigator.userAgent.match(name)?.[0]).find(Boolean);

/** Such as "Quest 3 with OculusBrowser/35 and meta-quest-touch-plus". @param {string} controls */
export function deviceWith(controls) {
  return `${first(SYSTEMS) ?? "Computer"} with ${first(BROWSERS) ?? "a browser"} and ${controls}`;
}
