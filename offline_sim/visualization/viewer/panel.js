// The side panel: the current hold, and one decision with its reasons and the belief behind it.

function showHold(interval) {
  getElement("hold").hidden = !interval?.hold;
  if (!interval?.hold) return;
  const { start, end, state, hold } = interval;
  getElement("hold").className = hold.category;
  setText("hold-times", `Hold · ${formatTime(start)} to ${formatTime(end)} · ${formatDuration(end - start)}`);
  setText("hold-title", hold.title);
  getElement("hold-detail").replaceChildren(`${hold.detail} `, createHtml("code", {}, state));
}

function showPreview(preview) {
  setText("hold-preview", preview ? `Its preview, the kick to approach: ${preview.label} (${preview.intent}).` : "");
}

// Lists each reason with its count and total time. A click goes to its next hold, and wraps.
function showHoldSummary({ intervals, holds }, player) {
  const categories = ["fault", "rule", "routine"];
  const entries = Object.entries(holds).sort(
    ([, a], [, b]) => categories.indexOf(a.category) - categories.indexOf(b.category));
  getElement("hold-summary").hidden = !entries.length;
  for (const [reason, { title, category }] of entries) {
    const matching = intervals.filter(({ state }) => state === reason);
    const total = matching.reduce((sum, { start, end }) => sum + end - start, 0);
    const button = createHtml("button", { "data-reason": reason, title: "Go to the next such hold" },
      createHtml("i", { class: `swatch band ${category}` }),
      createHtml("span", {}, title),
      createHtml("small", {}, `${matching.length} × · ${formatDuration(total)}`));
    button.onclick = () =>
      player.pauseAt((matching.find(({ start }) => start > player.now + TIME_EPSILON_S) ?? matching[0]).start);
    getElement("hold-reasons").append(button);
  }
}

function showDecision({ plans }, index) {
  const plan = plans[index];
  getElement("explanation").hidden = !plan?.explanation;
  getElement("believed").hidden = !plan?.situation;
  getElement("chips").replaceChildren(...(plan ? createChips(plan) : []));
  setText("intent", plan?.explanation?.intent ?? "");
  const notes = plan ? [plan.rollNote, ...plan.notes].filter(Boolean) : [];
  getElement("notes").replaceChildren(...notes.map((note) => createHtml("p", {}, note)));
  if (!plan) {
    setText("count", `${plans.length} decisions`);
    setText("headline", plans.length ? "No decision yet" : "No kick was chosen");
    return;
  }
  setText("count", `Decision ${index + 1} of ${plans.length} · ${formatTime(plan.start)}`);
  setText("headline", plan.label);
  if (plan.situation) showBelief(plan);
  if (plan.explanation) {
    for (const show of [showReasons, showRanking, showGuards, showContributions]) show(plan.explanation);
  }
}

function createChips({ intent, value, outcome, start, end, resultTime, setPlay }) {
  const result = outcome
    ? `${outcome} after ${formatDuration(Math.max(resultTime - start, 0))}`
    : `stood for ${formatDuration(end - start)}, no kick reported`;
  return [
    createHtml("span", { title: "What the kick is meant to be" }, intent),
    createHtml("span", { id: "value", title: "The expected next goal: +1 is ours at once, −1 is theirs" },
      `value ${formatSigned(value)}`),
    createHtml("span", { class: outcome === "kicked" ? "kicked" : "", title: "What Actuation reported" }, result),
    ...(setPlay ? [createHtml("span", { class: "set-play", title: "The state of play" }, setPlay)] : []),
  ];
}

function showReasons({ comparison, reasons }) {
  setText("comparison", comparison);
  getElement("reasons").replaceChildren(...reasons.map(([effect, text]) =>
    createHtml("li", {},
      createHtml("b", { class: effect < 0 ? "loss" : "gain", title: "The effect on its lead in score" },
        formatSigned(effect)),
      createHtml("span", {}, text))));
}

function showRanking({ ranking, timePenalty }) {
  getElement("ranking").replaceChildren(...ranking.map(({ label, value, seconds, score, goal, out }, rank) => {
    const cells = [formatSigned(value), `${seconds.toFixed(1)} s`, formatSigned(score), formatPercent(goal), formatPercent(out)];
    return createHtml("tr", {},
      createHtml("td", {}, createHtml("span", { class: "rank" }, rank + 1), label),
      ...cells.map((cell) => createHtml("td", {}, cell)));
  }));
  setText("time-penalty", `The score is the value, less ${timePenalty} for each second.`);
}

function showGuards({ removed, allowed }) {
  const items = removed.map(({ description, count, best }) =>
    createHtml("li", {}, `${count} of ${allowed.length} options ${description}`,
      createHtml("small", {}, `the best of them: ${best.label}, value ${formatSigned(best.value)}`)));
  if (!removed.length) items.push(createHtml("li", {}, "No guard removed an option."));
  getElement("guards").replaceChildren(...items);
}

function showContributions({ groups, contributions }) {
  const getSize = (group) => Math.abs(contributions[group]);
  const order = [...contributions.keys()].filter(getSize).sort((a, b) => getSize(b) - getSize(a));
  getElement("contributions").replaceChildren(...order.flatMap((group) => {
    const isLoss = contributions[group] < 0;
    const width = (50 * getSize(group)) / getSize(order[0]);
    const style = `width: ${width}%; margin-left: ${isLoss ? 50 - width : 50}%`;
    return [
      createHtml("span", { class: "group", title: groups[group] }, groups[group]),
      createHtml("span", { class: "bar" }, createHtml("i", { class: isLoss ? "loss" : "", style })),
      createHtml("span", { class: "contribution" }, formatSigned(contributions[group])),
    ];
  }));
}

function showBelief({ situation, start, observedAt }) {
  const formatPosition = ([x, y]) => `${x.toFixed(2)}, ${y.toFixed(2)} m`;
  const { pose, ball, teammates, opponents } = situation;
  const degrees = Math.round((pose[2] * 180) / Math.PI);
  const age = start - observedAt;
  const facts = {
    Observed: formatTime(observedAt) + (age > 0.05 ? `, ${formatDuration(age)} before the plan began` : ""),
    Itself: `${formatPosition(pose)}, facing ${degrees}° (${formatPercent(situation.pose_confidence)} sure)`,
    Ball: `${formatPosition(ball)} (${formatPercent(situation.ball_confidence)} sure)`,
    Others: `${teammates.length} of ours, ${opponents.length} of theirs`,
  };
  getElement("facts").replaceChildren(...Object.entries(facts).flatMap(
    ([name, fact]) => [createHtml("dt", {}, name), createHtml("dd", {}, fact)]));
  setText("situation", JSON.stringify(situation));
}
