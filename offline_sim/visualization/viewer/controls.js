// Connects the buttons and the keyboard to the player.

const SKIP_S = 5;
const LAYERS = { options: ["options", "badges"], belief: ["belief"] };

function connectControls(player) {
  getElement("play").onclick = () => player.setPlaying(!player.isPlaying);
  getElement("scrub").oninput = ({ target }) => player.seek(target.valueAsNumber);
  getElement("slower").onclick = () => player.setSpeedIndex(player.speedIndex - 1);
  getElement("faster").onclick = () => player.setSpeedIndex(player.speedIndex + 1);
  for (const kind of ["decision", "kick", "goal", "hold"]) {
    for (const [name, step] of [["previous", -1], ["next", 1]]) {
      const button = getElement(`${name}-${kind}`);
      button.onclick = () => player.jump(kind, step);
      button.disabled = !player.recording.times[kind].length;
    }
  }
  for (const [name, ids] of Object.entries(LAYERS)) {
    getElement(`show-${name}`).onchange = ({ target }) =>
      ids.forEach((id) => getElement(id).toggleAttribute("hidden", !target.checked));
  }
  connectKeyboard(player);
}

function connectKeyboard(player) {
  const click = (id) => () => getElement(id).click();
  const handlers = {
    " ": click("play"),
    arrowleft: () => player.seek(player.now - SKIP_S), arrowright: () => player.seek(player.now + SKIP_S),
    home: () => player.seek(0), end: () => player.seek(player.recording.end),
    ",": () => player.jump("frame", -1), ".": () => player.jump("frame", 1),
    p: click("previous-decision"), n: click("next-decision"),
    j: click("previous-kick"), k: click("next-kick"),
    f: click("previous-goal"), g: click("next-goal"),
    y: click("previous-hold"), h: click("next-hold"),
    "-": click("slower"), "+": click("faster"), "=": click("faster"),
    o: click("show-options"), b: click("show-belief"),
  };
  // Space operates a control that Tab reached. After a click, it plays and pauses.
  let isTabFocus = false;
  addEventListener("pointerdown", () => { isTabFocus = false; });
  addEventListener("keydown", (event) => {
    isTabFocus ||= event.key === "Tab";
    const handler = handlers[event.key.toLowerCase()];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === " ") {
      if (isTabFocus && event.target.matches("button, summary, [type=checkbox]")) return;
      if (!isTabFocus) document.activeElement.blur(); // Some browsers click on keyup regardless.
    }
    event.preventDefault();
    handler();
  });
}
