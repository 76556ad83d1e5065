"use strict";
// Pages through single trials. Text from the logs is only ever set with textContent.
(() => {
  const element = (id) => document.getElementById(id);
  const { trials, absent, threshold, mirror_note } = JSON.parse(element("trial-data").textContent);
  const chart = element("chart");
  const LEFT = 62,
    RIGHT = 12,
    PANEL = 140,
    ANGLE_TOP = 34,
    VELOCITY_TOP = 196,
    HEIGHT = 380,
    PAPER_WIDTH = 680;
  const PHASES = [
    ["Planning", "#0072B2"],
    ["Action", "#D55E00"],
    ["Decision", "#009E73"],
  ];
  const hasMovement = (trial) => trial.points[2].some((speed) => speed !== 0);
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const inOrder = (a, b) =>
    natural(a.setup, b.setup) || natural(a.session, b.session) || natural(a.trial, b.trial);
  let shown = []; // what Previous and Next go through
  let listed = []; // one participant's trials, the absent ones too
  let place = 0;
  let current;

  function add(name, attributes, text = "") {
    const node = document.createElementNS(chart.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.textContent = text;
    chart.append(node);
  }

  function ticks(low, high, count) {
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
    const values = [];
    for (let n = Math.ceil(low / step); n * step <= high; n++)
      values.push(Number((n * step).toPrecision(6)));
    return values;
  }

  // Draws a panel's grid and label, and returns its scale.
  function panel(top, values, least, label, right, isSigned) {
    const low = 1.1 * Math.min(isSigned ? -least : 0, ...values),
      high = 1.1 * Math.max(least, ...values);
    const y = (value) => top + (PANEL * (high - value)) / (high - low);
    for (const tick of ticks(low, high, 5)) {
      add("line", { x1: LEFT, x2: right, y1: y(tick), y2: y(tick), stroke: "#0002" });
      add("text", { x: LEFT - 5, y: y(tick) + 4, "text-anchor": "end" }, tick);
    }
    add(
      "text",
      { transform: `translate(12 ${top + PANEL / 2}) rotate(-90)`, "text-anchor": "middle" },
      label,
    );
    return y;
  }

  function drawPhases(trial, x) {
    let start = 0;
    for (const [name, fill] of PHASES) {
      const duration = trial[`${name.toLowerCase()}_s`];
      if (duration === null) return;
      const width = x(start + duration) - x(start);
      add("rect", { x: x(start), y: 4, width, height: 20, fill });
      if (width > 58)
        add(
          "text",
          { x: x(start) + width / 2, y: 18, fill: "white", "text-anchor": "middle" },
          name,
        );
      start += duration;
    }
  }

  function draw(trial, width) {
    chart.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
    const [time, angle, velocity] = trial.points;
    const right = width - RIGHT,
      bottom = VELOCITY_TOP + PANEL;
    const end = Math.max(time.at(-1), 0.01);
    const x = (seconds) => LEFT + ((right - LEFT) * seconds) / end;
    for (const [onset, offset] of trial.actions) {
      const band = {
        x: x(onset),
        y: ANGLE_TOP,
        width: x(offset) - x(onset),
        height: bottom - ANGLE_TOP,
      };
      add("rect", { ...band, class: "action", fill: "#e4e4e4", stroke: "#aaa" });
    }
    drawPhases(trial, x);
    const yAngle = panel(
      ANGLE_TOP,
      angle,
      10,
      trial.is_3d ? "Angle from the start (°)" : "Rotation (°)",
      right,
      !trial.is_3d,
    );
    const yVelocity = panel(
      VELOCITY_TOP,
      velocity,
      threshold,
      trial.is_3d ? "Speed (°/s)" : "Velocity (°/s)",
      right,
      !trial.is_3d,
    );
    for (const y of (trial.is_3d ? [threshold] : [threshold, -threshold]).map(yVelocity)) {
      add("line", {
        x1: LEFT,
        x2: right,
        y1: y,
        y2: y,
        stroke: "#A8437C",
        "stroke-dasharray": "3 3",
      });
    }
    const line = time.map((t, i) => `${x(t)},${yAngle(angle[i])}`).join(" ");
    add("polyline", { points: line, fill: "none", stroke: "black", "stroke-width": 1.5 });
    const steps = time.map((t, i) => `H${x(t)}V${yVelocity(velocity[i])}`).join("");
    add("path", {
      d: `M${LEFT},${yVelocity(0)}${steps}`,
      fill: "none",
      stroke: "#A8437C",
      "stroke-width": 1.5,
    });
    for (const tick of ticks(0, end, 6))
      add("text", { x: x(tick), y: bottom + 16, "text-anchor": "middle" }, tick);
    add(
      "text",
      { x: (LEFT + right) / 2, y: bottom + 36, "text-anchor": "middle" },
      "Time from stimulus onset (s)",
    );
  }

  function facts(trial) {
    const sizes = trial.actions.map((action) => `${Math.round(action[2])}°`).join(", ");
    const parts = [
      trial.disparity_deg !== null && `Disparity ${Number(trial.disparity_deg.toFixed(1))}°`,
      trial.is_match !== null && (trial.is_match ? "Match" : "Mirror"),
      trial.correct !== null && (trial.correct ? "Correct" : "Incorrect"),
      trial.rt_s === null ? "No response time" : `Response at ${trial.rt_s.toFixed(2)} s`,
      sizes ? `Amplitudes of the actions: ${sizes}` : "No action",
      trial.is_3d &&
        "The object did not turn about the X, Y or Z axis alone, so the plot shows its speed without a direction",
      trial.is_3d && trial.is_match === false && trial.disparity_deg !== null && mirror_note,
      "The dotted line is the speed that an action must exceed.",
    ];
    return parts.filter(Boolean).join(". ");
  }

  function whyAbsent(trial) {
    if (trial.why === "excluded") return `This trial was excluded: ${trial.reason}`;
    if (trial.why === "no movement recorded") return "No movement was recorded in this trial.";
    const key = ["participant", "setup", "session", "trial"].map(
      (name) => `${name}=${JSON.stringify(trial[name])}`,
    );
    return `This trial was left out of the report to keep the file small. It is still in all the results. To plot it in Python, use vb.plot.trial(behavior, ${key.join(", ")}).`;
  }

  // Lists every trial of the participant, so that none is absent without a word.
  function list(who) {
    const own = (item) => item.participant === who;
    const others = absent
      .filter(own)
      .flatMap((group) => group.trials.map((trial) => ({ ...group, trial })));
    listed = [...trials.filter(own), ...others].sort(inOrder);
    const varying = ["setup", "session"].filter((name) =>
      listed.some((trial) => trial[name] !== listed[0][name]),
    );
    const label = (trial) =>
      (varying.length
        ? [...varying, "trial"].map((name) => `${name} ${trial[name]}`).join(", ")
        : trial.trial) + (trial.why ? ` (${trial.why})` : "");
    element("trial").replaceChildren();
    listed.forEach((trial, n) => element("trial").add(new Option(label(trial), n)));
    const lacking = others.filter((trial) => trial.why === "not in this page").length;
    element("trial-count").hidden = !lacking;
    element("trial-count").textContent =
      `Not in this page: ${lacking} of this participant's ${lacking + listed.length - others.length} trials with recorded movement, to keep the file small. The Trial menu marks them.`;
  }

  function display(trial, width = element("viewer").clientWidth) {
    current = trial;
    const who = trial?.participant ?? element("participant").value;
    if (listed[0]?.participant !== who) list(who);
    element("trial").value = listed.indexOf(trial);
    element("number").value = trial?.points ? place + 1 : "";
    element("total").textContent = shown.length;
    element("trial-title").textContent = trial
      ? `Participant ${trial.participant}, setup ${trial.setup}, session ${trial.session}, trial ${trial.trial}`
      : "There is no trial to plot for this choice. Untick 'Only with movement', or open the Trial menu to see why each is missing.";
    element("trial-facts").className = trial?.why ? "absent" : "small";
    element("trial-facts").textContent = !trial ? "" : trial.why ? whyAbsent(trial) : facts(trial);
    chart.replaceChildren();
    chart.style.display = trial?.points ? "" : "none";
    if (trial?.points) draw(trial, width);
  }

  function show(wanted) {
    place = Math.max(0, Math.min(wanted, shown.length - 1));
    display(shown[place]);
  }

  function choose(trial) {
    const who = element("participant").value;
    shown = trials.filter(
      (t) => (!who || t.participant === who) && (!element("moved").checked || hasMovement(t)),
    );
    show(shown.indexOf(trial));
  }

  function goTo(trial) {
    if (trial.why) return display(trial);
    element("moved").checked &&= hasMovement(trial);
    choose(trial);
  }

  const names = new Set([...trials, ...absent].map((item) => item.participant));
  for (const name of [...names].sort(natural)) element("participant").add(new Option(name, name));
  element("moved").checked = trials.some(hasMovement);
  element("previous").onclick = () => show(place - 1);
  element("next").onclick = () => show(place + 1);
  element("number").onchange = (event) => show(Math.round(Number(event.target.value)) - 1);
  element("participant").onchange = element("moved").onchange = () => choose();
  element("trial").onchange = (event) => goTo(listed[event.target.value]);
  element("viewer").onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !event.altKey && !event.target.matches("select, input[type=number]"))
      show(place + step);
  };
  for (const link of document.querySelectorAll("a.participant")) {
    link.onclick = () => {
      element("participant").value = link.textContent;
      choose();
    };
  }
  for (const event of ["resize", "afterprint"]) addEventListener(event, () => display(current));
  addEventListener("beforeprint", () => display(current, PAPER_WIDTH));
  choose();
})();
