// DOM and formatting helpers. Text is inserted only as text nodes, since it includes user text.

const TEAM_CLASSES = ["ours", "theirs"];
const VALUE_COLORS = [[39, 75, 99], [31, 132, 131], [70, 184, 119], [180, 220, 85], [255, 240, 154]];
const TIME_EPSILON_S = 1e-6;

const getElement = (id) => document.getElementById(id);

function populateElement(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const createHtml = (tag, ...content) => populateElement(document.createElement(tag), ...content);
const createSvg = (tag, ...content) =>
  populateElement(document.createElementNS(getElement("pitch").namespaceURI, tag), ...content);
const createTooltip = (text) => createSvg("title", {}, text);

function setText(id, text) {
  if (getElement(id).textContent !== text) getElement(id).textContent = text;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const formatSigned = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(3);
const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
const formatDuration = (seconds) => `${seconds.toFixed(seconds < 0.095 ? 2 : 1)} s`;

// Returns minutes and seconds, such as 2:44.4, with hundredths only if they are not zero.
function formatTime(seconds) {
  const hundredths = Math.round(100 * seconds);
  const remainder = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(hundredths / 6000)}:${remainder.replace(/0$/, "")}`;
}

// Returns the seconds in 164.4, 2:44.4 or 1:02:44.4, or null for any other text.
function parseTime(text) {
  if (!/^(\d+:){0,2}\d+(\.\d*)?$/.test(text)) return null;
  return text.split(":").reduce((total, part) => 60 * total + Number(part), 0);
}

function getValueColor(fraction) {
  const position = clamp(fraction, 0, 0.999) * (VALUE_COLORS.length - 1);
  const [low, high] = VALUE_COLORS.slice(Math.floor(position));
  return `rgb(${low.map((level, channel) => level + (high[channel] - level) * (position % 1))})`;
}

// Returns the index of the last of the ascending `times` that is not after `seconds`, or -1.
function findTimeIndex(times, seconds) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= seconds + TIME_EPSILON_S) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
