// The timeline: a badge for each goal, a stroke for each decision, and a band for each hold.

const GOAL_BADGE_WIDTH_PX = 40;

function drawTimeline(recording, player) {
  const toPercent = (seconds) => (100 * seconds) / (recording.end || 1);
  getElement("scrub").max = recording.end;
  drawValueStrokes(recording, toPercent);
  drawHoldBands(recording, toPercent, player);
  drawGoalBadges(recording, toPercent, player);
}

function drawValueStrokes({ plans, goals }, toPercent) {
  const maxValue = plans.reduce((maximum, { value }) => Math.max(maximum, Math.abs(value)), 0.01);
  const getStrokes = (sign) => plans
    .filter(({ value }) => (value < 0 ? -1 : 1) === sign)
    .map(({ start, value }) => `M${10 * toPercent(start)} 20v${-sign - (17 * value) / maxValue}`)
    .join("");
  getElement("values").append(
    createSvg("path", { d: "M0 20H1000", class: "zero" }),
    createSvg("path", { d: getStrokes(1), class: "gain" }),
    createSvg("path", { d: getStrokes(-1), class: "loss" }),
    createSvg("path", { d: goals.map(({ seconds }) => `M${10 * toPercent(seconds)} 0V40`).join(""), class: "goal-time" }),
  );
}

function drawHoldBands({ intervals }, toPercent, player) {
  for (const { start, end, state, hold } of intervals.filter((interval) => interval.hold)) {
    const band = createHtml("div", {
      class: `band ${hold.category}`,
      style: `--start: ${toPercent(start)}%; width: ${toPercent(end - start)}%`,
      title: `Hold from ${formatTime(start)} to ${formatTime(end)}: ${hold.title}`,
      "data-reason": state,
    }, createHtml("span", {}, hold.title));
    band.onclick = () => player.pauseAt(start);
    getElement("holds").append(band);
  }
  // A band is labelled only if its whole title fits. All widths are read before any class changes.
  new ResizeObserver(() => {
    const bands = [...getElement("holds").children];
    const fits = bands.map((band) => band.firstChild.offsetWidth <= band.offsetWidth);
    bands.forEach((band, index) => band.classList.toggle("labelled", fits[index]));
  }).observe(getElement("holds"));
}

function drawGoalBadges({ goals, times }, toPercent, player) {
  const badges = goals.map(({ seconds, score, team }, index) => {
    const label = `Goal for ${["us", "them"][team]} at ${formatTime(seconds)}, ${score.join(" : ")}`;
    const badge = createHtml("button", { class: TEAM_CLASSES[team], title: label, "aria-label": label }, score.join(":"));
    badge.onclick = () => player.pauseAt(times.goal[index]);
    return badge;
  });
  const row = getElement("goals");
  row.append(...badges);
  // Badges that would overlap move apart, and narrow if the row cannot hold them all.
  new ResizeObserver(() => {
    const width = Math.min(GOAL_BADGE_WIDTH_PX, row.clientWidth / goals.length);
    let previousLeft = -width;
    badges.forEach((badge, index) => {
      const centred = (toPercent(goals[index].seconds) * row.clientWidth) / 100 - width / 2;
      const maxLeft = row.clientWidth - (badges.length - index) * width;
      previousLeft = clamp(centred, previousLeft + width, maxLeft);
      Object.assign(badge.style, { left: `${previousLeft}px`, width: `${0.95 * width}px` });
    });
    row.classList.toggle("narrow", width < 0.7 * GOAL_BADGE_WIDTH_PX);
  }).observe(row);
}
