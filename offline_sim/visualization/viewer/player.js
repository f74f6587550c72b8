// Owns the current time: playing, seeking, and keeping the address in step.

const SPEEDS = [0.5, 1, 2, 4, 8, 16, 32];
const GOAL_BANNER_S = 4;
const MAX_FRAME_AGE_S = 0.5; // Older positions are drawn as out of date.
const MAX_TICK_S = 0.25; // A hidden tab gets no animation frames; it resumes where it stopped.
const ADDRESS_INTERVAL_MS = 400; // Browsers limit the rate of history.replaceState.

class Player {
  constructor(recording) {
    this.recording = recording;
    this.pitch = new Pitch(recording);
    this.isPlaying = false;
    this.setSpeedIndex(SPEEDS.indexOf(4));
    this.drawHeader();
    drawTimeline(recording, this);
    showHoldSummary(recording, this);
    this.seek(this.readAddress() ?? recording.times.decision[0] ?? 0);
    addEventListener("hashchange", () => {
      const seconds = this.readAddress();
      if (seconds !== null) this.pauseAt(seconds);
    });
  }

  drawHeader() {
    const { teams, isGroundTruth, profile, scores } = this.recording;
    document.title = `${teams[0]} v ${teams[1]} · tilekick`;
    setText("home", teams[0]);
    setText("away", teams[1]);
    const source = isGroundTruth ? `simulated match · ${profile}` : "log: beliefs only";
    setText("source", source + (scores.length ? "" : ", no score logged"));
  }

  readAddress() {
    return parseTime(new URLSearchParams(location.hash.slice(1)).get("t") ?? "");
  }

  // Writes at once, unless it has just written; then it writes when the interval ends.
  writeAddress() {
    const fragment = `#t=${formatTime(this.now)}`;
    if (this.addressTimer || fragment === this.writtenFragment && fragment === location.hash) return;
    history.replaceState(null, "", (this.writtenFragment = fragment));
    this.addressTimer = setTimeout(() => {
      this.addressTimer = null;
      // If the user has just edited the address, its hashchange event is still to come.
      if (location.hash === fragment || this.readAddress() === this.now) this.writeAddress();
    }, ADDRESS_INTERVAL_MS);
  }

  // `seconds` is rounded to the recording's resolution, so the clock names exactly what is shown.
  seek(seconds) {
    const { frames, intervals, plans, previews, times, end } = this.recording;
    this.playhead = clamp(seconds, 0, end);
    const now = (this.now = Math.round(100 * this.playhead) / 100);

    const frameIndex = findTimeIndex(times.frame, now);
    const frameAge = frameIndex < 0 ? 0 : Math.max(now - frames[frameIndex].seconds, 0);
    this.pitch.drawFrame(frameIndex, frameAge / (times.frame[frameIndex + 1] - times.frame[frameIndex]) || 0);
    const isOutdated = frameAge > MAX_FRAME_AGE_S;
    getElement("pitch").classList.toggle("outdated", isOutdated);

    // The panel keeps the last decision; the pitch shows it only while it stands.
    const interval = intervals[findTimeIndex(times.interval, now)] ?? null;
    const planIndex = findTimeIndex(times.decision, now);
    if (planIndex !== this.planIndex) showDecision({ plans }, (this.planIndex = planIndex));
    if (interval !== this.interval) {
      this.interval = interval;
      showHold(interval);
      this.pitch.drawPlan(interval?.plan);
      getElement("decision").classList.toggle("past", !interval?.plan);
    }
    const lastPreview = previews[findTimeIndex(times.preview, now)];
    const preview = lastPreview?.start >= interval?.start ? lastPreview : null;
    if (preview !== this.preview) {
      this.preview = preview;
      showPreview(preview);
      this.pitch.drawPreview(preview);
    }
    this.drawStatus();
    this.drawScore(isOutdated ? `These positions are ${formatDuration(frameAge)} old` : "");

    const shownTime = this.isPlaying ? Math.floor(10 * now) / 10 : now;
    setText("clock", `${formatTime(shownTime)} / ${formatTime(end).split(".")[0]}`);
    getElement("scrub").value = now;
    getElement("scrub").setAttribute("aria-valuetext", formatTime(now));
    this.writeAddress();
  }

  drawStatus() {
    const { hold, plan } = this.interval ?? {};
    let text = "no decision yet";
    if (hold) text = `holding: ${hold.title}`;
    else if (plan?.outcome && plan.resultTime <= this.now) text = `reported: ${plan.outcome}`;
    else if (plan) text = "lining up to kick";
    setText("status", text);
    getElement("status").className = hold?.category ?? (plan ? "kick" : "");
  }

  drawScore(fallbackBanner) {
    const { scores, shootOutScores, times } = this.recording;
    const change = scores[findTimeIndex(times.score, this.now)];
    const isNewGoal = change && change.team !== null && this.now < change.seconds + GOAL_BANNER_S;
    const shootOut = shootOutScores.findLast(([seconds]) => seconds <= this.now)?.[1];
    setText("score", (change?.score ?? ["–", "–"]).join(" : "));
    if (shootOut) fallbackBanner = `Penalty shoot-out, ${shootOut.join(" : ")}`;
    setText("banner", isNewGoal ? `Goal for ${["us", "them"][change.team]}` : fallbackBanner);
    getElement("banner").classList.toggle("goal", Boolean(isNewGoal));
  }

  setSpeedIndex(index) {
    this.speedIndex = clamp(index, 0, SPEEDS.length - 1);
    setText("speed", `${SPEEDS[this.speedIndex]}×`);
  }

  setPlaying(isPlaying) {
    const { end } = this.recording;
    this.isPlaying = isPlaying;
    setText("play", isPlaying ? "Pause" : "Play");
    cancelAnimationFrame(this.animationRequest);
    this.seek(isPlaying && this.now >= end ? 0 : this.now);
    let previousTime;
    const handleAnimationFrame = (time) => {
      const elapsed = Math.min((time - (previousTime ?? time)) / 1000, MAX_TICK_S);
      previousTime = time;
      this.seek(this.playhead + elapsed * SPEEDS[this.speedIndex]);
      if (this.now >= end) this.setPlaying(false);
      else this.animationRequest = requestAnimationFrame(handleAnimationFrame);
    };
    if (isPlaying) this.animationRequest = requestAnimationFrame(handleAnimationFrame);
  }

  pauseAt(seconds) {
    this.now = seconds;
    this.setPlaying(false);
  }

  // Pauses at the next (`step` 1) or previous (-1) time of one kind, such as "goal".
  jump(kind, step) {
    const times = this.recording.times[kind];
    const index = step > 0 ? findTimeIndex(times, this.now) + 1 : findTimeIndex(times, this.now - 0.005);
    this.pauseAt(times[index] ?? this.now);
  }
}
