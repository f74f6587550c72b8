// Unpacks the recording that serialization.py wrote, and indexes it by time.

const GOAL_LEAD_S = 4; // A jump lands this long before a goal that no decision led up to.

async function loadRecording() {
  const bytes = Uint8Array.from(atob(getElement("recording").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();

  const frames = data.frames.map(([seconds, ball, robots, controlledIndex]) =>
    ({ seconds, ball, robots, controlledIndex }));
  const intervals = data.intervals.map(([start, state, planIndex], index) => ({
    start,
    end: data.intervals[index + 1]?.[0] ?? data.end,
    state,
    plan: planIndex === null ? null : data.plans[planIndex],
    hold: planIndex === null ? data.holds[state] : null,
  }));
  const scores = data.scores.map(([seconds, score, team]) => ({ seconds, score, team }));
  const goals = scores.filter(({ team }) => team !== null);
  const getStarts = (items) => items.map(({ start }) => start);
  const times = {
    frame: frames.map(({ seconds }) => seconds),
    interval: getStarts(intervals),
    score: scores.map(({ seconds }) => seconds),
    decision: getStarts(data.plans),
    preview: getStarts(data.previews),
    kick: getStarts(data.plans.filter(({ outcome }) => outcome === "kicked")),
    hold: getStarts(intervals.filter(({ hold }) => hold)),
  };
  times.goal = goals.map(({ seconds }, index) => {
    const previousGoal = goals[index - 1]?.seconds ?? 0;
    const decision = times.decision[findTimeIndex(times.decision, seconds - 0.005)];
    return decision >= previousGoal ? decision : Math.max(seconds - GOAL_LEAD_S, previousGoal);
  });
  return { ...data, frames, intervals, scores, goals, times };
}
