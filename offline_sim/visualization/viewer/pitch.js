// Draws the pitch in centimetres, with +y to our left: markings, a frame, and a plan's actions.

const BODY_STATES = ["", "kicking", "fallen", "removed"];
const TRAIL_FRAME_COUNT = 20;
const MAX_FRAME_STEP_CM = 60; // A longer step between frames is a placement by the referee.
const BADGE_RADIUS_PX = 9;

const toCentimetres = ([x, y]) => [100 * x, 100 * y];
const getDistance = ([x, y], [otherX, otherY]) => Math.hypot(otherX - x, otherY - y);

class Pitch {
  constructor(recording) {
    const { field, radii } = recording;
    this.recording = recording;
    this.robotRadius = 100 * radii.robot;
    this.ballRadius = Math.max(100 * radii.ball, 0.8 * field.length_m);
    this.margin = Math.max(6 * field.length_m, 30);
    this.halfSize = [50 * field.length_m + this.margin, 50 * field.width_m + this.margin];
    const [x, y] = this.halfSize;
    getElement("pitch").setAttribute("viewBox", `${-x} ${-y} ${2 * x} ${2 * y}`);
    getElement("ball").setAttribute("r", this.ballRadius);
    this.drawMarkings(field);
    new ResizeObserver(() => this.drawBadges()).observe(document.querySelector("main"));
  }

  drawMarkings(field) {
    const [x, y] = [50 * field.length_m, 50 * field.width_m];
    const createBox = (fromX, toX, halfY, kind, ...children) =>
      createSvg("path", { d: `M${fromX} ${-halfY}H${toX}V${halfY}H${fromX}Z`, class: kind }, ...children);
    getElement("turf").append(createBox(-x, x, y, "grass"));
    for (let stripe = -6; stripe < 6; stripe += 2) {
      getElement("turf").append(createBox((stripe * x) / 6, ((stripe + 1) * x) / 6, y, "stripe"));
    }
    [-1, 1].forEach((side, team) => {
      const backX = side * (x + 0.6 * this.margin);
      const tooltip = createTooltip(team ? "Their goal, which we attack" : "Our goal");
      getElement("lines").append(
        createBox(0, side * x, y, "line"),
        ...[field.penalty_area_m, field.goal_area_m].map(
          ([depth, width]) => createBox(side * x, side * (x - 100 * depth), 50 * width, "line")),
        createSvg("circle", { cx: side * (x - 100 * field.penalty_mark_m), r: 2, class: "line" }),
        createBox(side * x, backX, 50 * field.goal_width_m, `goal ${TEAM_CLASSES[team]}`, tooltip),
      );
    });
    getElement("lines").append(createSvg("circle", { r: 50 * field.circle_diameter_m, class: "line" }));
  }

  // `fraction` is how far the time has advanced toward the next frame. `index` may be -1.
  drawFrame(index, fraction) {
    const { frames, isGroundTruth } = this.recording;
    const frame = frames[index] ?? { ball: null, robots: [] };
    // A log lists robots in any order, so only a simulator's frames can be interpolated.
    const next = (isGroundTruth && frames[index + 1]) || frame;
    const interpolate = ([x, y], [toX, toY]) => {
      const weight = getDistance([x, y], [toX, toY]) < MAX_FRAME_STEP_CM ? fraction : 0;
      return `translate(${x + weight * (toX - x)} ${y + weight * (toY - y)})`;
    };
    const shapes = getElement("robots");
    while (shapes.children.length > frame.robots.length) shapes.lastChild.remove();
    while (shapes.children.length < frame.robots.length) shapes.append(this.createRobot());
    frame.robots.forEach(([team, x, y, degrees, state], robot) => {
      const isControlled = robot === frame.controlledIndex;
      const classes = ["robot", TEAM_CLASSES[team], BODY_STATES[state]];
      if (isControlled) classes.push("controlled");
      if (degrees === null) classes.push("no-heading");
      const translation = interpolate([x, y], next.robots[robot]?.slice(1) ?? [x, y]);
      const transform = `${translation} rotate(${degrees ?? 0})`;
      const shape = populateElement(shapes.children[robot], { class: classes.join(" "), transform });
      const name = isControlled ? "The robot that decides" : ["A teammate", "An opponent"][team];
      const tooltip = [name, BODY_STATES[state]].filter(Boolean).join(", ");
      if (shape.firstChild.textContent !== tooltip) shape.firstChild.textContent = tooltip;
    });
    const ball = getElement("ball");
    ball.toggleAttribute("hidden", !frame.ball);
    if (frame.ball) ball.setAttribute("transform", interpolate(frame.ball, next.ball ?? frame.ball));
    if (isGroundTruth) this.drawTrail(frames.slice(Math.max(index - TRAIL_FRAME_COUNT, 0), index + 1));
  }

  createRobot() {
    const r = this.robotRadius;
    const heading = createSvg("path", { d: `M${0.8 * r} 0L${0.1 * r} ${0.42 * r}V${-0.42 * r}Z` });
    return createSvg("g", {}, createTooltip(""), createSvg("circle", { r }), heading);
  }

  drawTrail(frames) {
    const points = frames.map(({ ball }) => ball).filter(Boolean);
    const segments = points.map((point, index) =>
      `${index && getDistance(point, points[index - 1]) < MAX_FRAME_STEP_CM ? "L" : "M"}${point}`);
    getElement("trail").setAttribute("d", segments.join(""));
  }

  drawPlan(plan) {
    this.plan = plan;
    for (const id of ["options", "belief", "choice", "worst", "best"]) getElement(id).replaceChildren();
    this.drawBadges();
    if (!plan) return;
    if (plan.situation) this.drawBelief(plan.situation);
    if (plan.explanation) this.drawActions(plan);
    const [ball, origin, target] = [plan.ball, plan.origin, plan.target].map(toCentimetres);
    const d = `M${origin}L${target}`;
    getElement("choice").append(
      createSvg("path", { d, class: "shadow" }),
      createSvg("path", { d, class: "ranked first" }, createTooltip(`The chosen kick: ${plan.label}`)),
    );
    const receiver = plan.situation?.teammates[plan.explanation?.receiver];
    if (receiver) {
      const [cx, cy] = toCentimetres(receiver);
      const attributes = { cx, cy, r: 1.7 * this.robotRadius, class: "receiver" };
      getElement("choice").append(createSvg("circle", attributes, createTooltip("The receiver of the pass")));
    }
    if (plan.rollNote) {
      const r = 1.6 * this.ballRadius;
      getElement("choice").append(createSvg("g", { class: "roll" },
        createTooltip(plan.rollNote),
        createSvg("path", { d: `M${ball}L${origin}`, class: "path" }),
        createSvg("path", { d: `M${origin}m${r} 0l${-r} ${r}l${-r} ${-r}l${r} ${-r}Z`, class: "origin" })));
    }
  }

  drawPreview(preview) {
    getElement("preview").replaceChildren();
    if (!preview) return;
    const d = `M${toCentimetres(preview.origin)}L${toCentimetres(preview.target)}`;
    getElement("preview").append(createSvg("path", { d }, createTooltip(`The preview: ${preview.label}`)));
  }

  drawBelief({ pose, ball, teammates, opponents }) {
    const createRing = (position, r, kind, name) => {
      const [cx, cy] = toCentimetres(position);
      const tooltip = createTooltip(`Where the robot believed ${name} to be when it chose`);
      return createSvg("circle", { cx, cy, r, class: kind }, tooltip);
    };
    const r = this.robotRadius + 2;
    getElement("belief").append(
      createRing(pose, r, "ours", "itself"),
      ...teammates.map((position) => createRing(position, r, "ours", "a teammate")),
      ...opponents.map((position) => createRing(position, r, "theirs", "an opponent")),
      createRing(ball, this.ballRadius + 3, "", "the ball"),
    );
  }

  drawActions(plan) {
    const { values, allowed, ranking, kickNames, kicks, angles, ranges } = plan.explanation;
    const isColored = (action) => Boolean(allowed[action]) || action === ranking[0].action;
    const order = [...values.keys()].sort((a, b) => isColored(a) - isColored(b) || values[a] - values[b]);
    const [worst, best] = [values[order.find(isColored)], values[order.at(-1)]];
    setText("worst", formatSigned(worst));
    setText("best", formatSigned(best));
    for (const action of order) {
      const fill = getValueColor((values[action] - worst + 1e-6) / (best - worst + 1e-6));
      const style = isColored(action) ? { class: "option", fill } : { class: "option removed" };
      const label = ranking.find((row) => row.action === action)?.label ??
        `${kickNames[kicks[action]]} at about ${Math.round((angles[action] * 180) / Math.PI)}°, ${ranges[action].toFixed(1)} m`;
      const tooltip = `${label}: value ${formatSigned(values[action])}` +
        (allowed[action] ? "" : ", removed by a guard");
      getElement("options").append(
        createSvg("path", { d: getLandingArea(plan, action), ...style }, createTooltip(tooltip)));
    }
    ranking.forEach(({ action, label }, rank) => {
      const attributes = { d: getLandingArea(plan, action), class: rank ? "ranked" : "ranked first" };
      getElement("options").append(createSvg("path", attributes, createTooltip(label)));
    });
  }

  // Badges keep one size on screen. One that would cover another moves aside, on a leader line.
  drawBadges() {
    getElement("badges").replaceChildren();
    const scale = getElement("pitch").getScreenCTM()?.a;
    if (!this.plan?.explanation || !scale) return;
    const r = BADGE_RADIUS_PX / scale;
    const origin = toCentimetres(this.plan.origin);
    const occupied = [origin];
    this.plan.explanation.ranking.forEach(({ action, label }, rank) => {
      const anchor = this.clipToView(origin, getLandingPosition(this.plan, action, 0, 0), r);
      const [x, y] = this.findFreePosition(anchor, occupied, r);
      occupied.push([x, y]);
      getElement("badges").prepend(createSvg("path", { d: `M${anchor[0]} ${-anchor[1]}L${x} ${-y}` }));
      getElement("badges").append(
        createSvg("g", { class: rank ? "" : "first", transform: `translate(${x} ${-y})` },
          createTooltip(`Rank ${rank + 1}: ${label}`),
          createSvg("circle", { r }),
          createSvg("text", { "font-size": 1.3 * r }, rank + 1)));
    });
  }

  // Searches a spiral around `anchor` for a position in view and clear of the occupied ones.
  findFreePosition(anchor, occupied, radius) {
    for (let step = 0; step < 500; step++) {
      const [distance, angle] = [0.5 * radius * Math.sqrt(step), 2.4 * step];
      const position = [anchor[0] + distance * Math.cos(angle), anchor[1] + distance * Math.sin(angle)];
      const isInView = position.every((value, axis) => Math.abs(value) <= this.halfSize[axis] - 0.99 * radius);
      if (isInView && occupied.every((other) => getDistance(position, other) >= 2.2 * radius)) return position;
    }
    return anchor;
  }

  // Returns `end`, or the last point on the way there that is `inset` inside the view.
  clipToView(start, end, inset) {
    const fractions = this.halfSize.map((halfSize, axis) => {
      const offset = end[axis] - start[axis];
      return (halfSize - inset - Math.sign(offset) * start[axis]) / Math.abs(offset);
    });
    const fraction = clamp(Math.min(...fractions), 0, 1);
    return start.map((value, axis) => value + fraction * (end[axis] - value));
  }
}

// The two offsets are in standard deviations of the kick's range and direction.
function getLandingPosition({ origin: [x, y], explanation }, action, rangeOffset, angleOffset) {
  const distance = Math.max(explanation.ranges[action] + rangeOffset * explanation.rangeSds[action], 0);
  const angle = explanation.angles[action] + angleOffset * explanation.angleSds[action];
  return toCentimetres([x + distance * Math.cos(angle), y + distance * Math.sin(angle)]);
}

function getLandingArea(plan, action) {
  const points = Array.from({ length: 32 }, (_, step) =>
    getLandingPosition(plan, action, Math.cos((step * Math.PI) / 16), Math.sin((step * Math.PI) / 16)));
  return `M${points.map((point) => point.map((value) => value.toFixed(1))).join("L")}Z`;
}
