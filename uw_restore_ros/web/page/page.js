// The controls, the status and the socket. viewer.py describes the messages.
// Whatever comes from the server is set as text, never as markup.

import { Picture } from "./picture.js";

const STALL = 600; // ms without a new frame after which the picture is marked
const LATE = 1000; // ms of delay, likewise
const DEAF = 5000; // ms without a word from the server after which the socket is given up
const LABELS = { raw: "Raw", depth: "Depth: red is near, blue is far", backscatter: "Backscatter" };

const $ = (id) => document.getElementById(id);
const picture = new Picture($("picture"));
const token = new URLSearchParams(location.search).get("token");
// A site that frames this page cannot read it, but could lure clicks onto it. Cockpit is told
// from such a site by the token in the frame's address.
const locked = window.top !== window.self && token === null;

let socket = null;
let status = null; // the last, or null while there is no connection
let heard = 0; // when anything last came
let fresh = null; // when the picture on show arrived at the server
let notice = { text: "", until: 0 };
const touched = {}; // when each control was last moved here

// The socket

function connect() {
  const address = new URL("socket", location.href);
  address.protocol = location.protocol.replace("http", "ws");
  if (token !== null) address.searchParams.set("token", token);
  let turn = Promise.resolve(); // frames are drawn in the order in which they came
  const own = (socket = new WebSocket(address));
  heard = performance.now();
  own.binaryType = "arraybuffer";
  own.onopen = askForLayers;
  own.onclose = reconnect;
  own.onmessage = ({ data }) => {
    const now = (heard = performance.now());
    if (typeof data === "string") status = JSON.parse(data);
    else turn = turn.then(() => receive(new Uint8Array(data), now, own)).catch(console.error);
  };
}

function reconnect() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = status = null;
  setTimeout(connect, 500);
}

function send(command, over = socket) {
  if (over?.readyState === WebSocket.OPEN) over.send(JSON.stringify(command));
}

function askForLayers() {
  send({ layers: document.hidden ? [] : ["restored", picture.other].filter(Boolean) });
}

async function receive(bytes, now, over) {
  let at = bytes.indexOf(10) + 1;
  const { age, sizes } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  const parts = {};
  for (const [name, size] of Object.entries(sizes)) parts[name] = bytes.subarray(at, (at += size));
  if (parts.snapshot) return download(parts.snapshot);
  try {
    await picture.show(parts);
    fresh = now - 1000 * age;
  } finally {
    send({ drawn: true }, over);
  }
}

function download(png) {
  const local = new Date(Date.now() - 60000 * new Date().getTimezoneOffset()).toISOString();
  const link = document.createElement("a");
  link.download = `dive-${local.slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.png`;
  link.href = URL.createObjectURL(new Blob([png], { type: "image/png" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  notice = { text: `Snapshot: ${link.download}`, until: performance.now() + 3000 };
}

// The status

function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function figure(id, value, format, high = false) {
  write(id, value == null ? "–" : format(value));
  $(id).classList.toggle("high", value != null && high);
}

// Returns the state, its name, and what to write across the picture.
function condition(now) {
  const answers = status && now - heard < 2 * STALL;
  if (fresh === null) {
    if (answers) return ["waiting", "Waiting", "Waiting for video", ""];
    return ["waiting", "Connecting", "Connecting", "Is uw-restore running?"];
  }
  const age = `This picture is ${Math.max(1, Math.round((now - fresh) / 1000))} s old`;
  if (now - fresh > STALL) {
    if (answers) return ["stalled", "Stalled", "No video", age];
    return ["stalled", "Offline", "No connection", age];
  }
  const delay = 1000 * (status?.delay ?? 0);
  if (delay > LATE) return ["stalled", "Late", "Video is late", `By ${(delay / 1000).toFixed(1)} s`];
  return ["live", "Live", "", ""];
}

function refresh() {
  const now = performance.now();
  if (socket && now - heard > DEAF) reconnect();
  const [state, name, headline, detail] = condition(now);
  const live = state === "live";
  if (document.body.dataset.state !== state) document.body.dataset.state = state;
  write("state", name);
  write("headline", headline);
  write("detail", detail);
  write("source", status?.source ?? "");
  const { delay, loss, haze, recording } = status ?? {};
  figure("delay", live ? delay : null, (s) => `${Math.round(1000 * s)} ms`, delay > 0.2);
  figure("loss", loss, (percent) => `${percent.toFixed(1)}%`, loss > 0);
  figure("haze", live ? haze : null, (share) => `${Math.round(100 * share)}%`);

  $("recording").hidden = !recording;
  if (recording) {
    const clock = new Date(1000 * recording.seconds).toISOString().slice(11, 19);
    write("recording", `REC ${clock.replace(/^00:/, "")}`);
    $("recording").title = recording.name;
  }
  showRemarks(now);
  showControls(now, live);
}

function showRemarks(now) {
  const remarks = [...(status?.remarks ?? [])];
  if (now < notice.until) remarks.push({ level: "OK", text: notice.text });
  if (locked && !$("controls").hidden) {
    const text = "To use the controls in a frame, give it the address that holds the token.";
    remarks.push({ level: "OK", text });
  }
  if ($("remarks").textContent === remarks.map(({ text }) => text).join("")) return;
  const item = ({ level, text }) =>
    Object.assign(document.createElement("li"), { className: level, textContent: text });
  $("remarks").replaceChildren(...remarks.map(item));
}

function showControls(now, live) {
  for (const id of ["strength", "clarity", "hold", "record"]) $(id).disabled = locked || !status;
  $("snapshot").disabled = locked || !live;
  if (!status) return;
  for (const view of ["depth", "backscatter"]) viewButton(view).disabled = !status.maps;
  const settled = (id) => now - (touched[id] ?? -Infinity) > 1000;
  for (const id of ["strength", "clarity"].filter(settled)) {
    showSlider(id, Math.round(100 * status.settings[id]));
  }
  if (settled("hold")) press($("hold"), status.settings.hold_water);
  if (settled("record")) press($("record"), Boolean(status.recording));
}

function showSlider(id, percent) {
  $(id).value = percent;
  $(id).style.setProperty("--value", `${percent}%`);
  write(`${id}-value`, `${percent}%`);
}

// The controls

const viewButton = (view) => document.querySelector(`button[data-view="${view}"]`);
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

function press(button, pressed) {
  if (button.getAttribute("aria-pressed") !== `${pressed}`) button.setAttribute("aria-pressed", pressed);
}

function choose(view) {
  document.body.dataset.view = view;
  for (const button of $("views").children) press(button, button.dataset.view === view);
  picture.other = view === "restored" ? null : view;
  write("left", LABELS[view] ?? "");
  picture.draw();
  askForLayers();
}

function wipe(share) {
  picture.wipe = Math.min(1, Math.max(0, share));
  $("wiper").style.setProperty("--wipe", `${100 * picture.wipe}%`);
  $("wipe").setAttribute("aria-valuenow", Math.round(100 * picture.wipe));
  $("left").hidden = picture.wipe < 0.1;
  $("right").hidden = picture.wipe > 0.9;
  picture.draw();
}

function slide(id, steps = 0) {
  if ($(id).disabled) return;
  $(id).stepUp(steps);
  touched[id] = performance.now();
  showSlider(id, $(id).valueAsNumber);
  send({ set: id, value: $(id).valueAsNumber / 100 });
}

function toggle(id) {
  touched[id] = performance.now();
  press($(id), !isPressed($(id)));
  return isPressed($(id));
}

function fold(folded) {
  $("controls").hidden = folded;
  $("fold").setAttribute("aria-expanded", !folded);
}

for (const button of $("views").children) button.onclick = () => choose(button.dataset.view);
for (const id of ["strength", "clarity"]) $(id).oninput = () => slide(id);
$("hold").onclick = () => send({ set: "hold_water", value: toggle("hold") });
$("record").onclick = () => send({ record: toggle("record") });
$("snapshot").onclick = () => send({ snapshot: true });
$("fold").onclick = () => fold(!$("controls").hidden);
$("full").hidden = !document.fullscreenEnabled; // as in Cockpit's frame
$("full").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

$("wiper").onpointerdown = $("wiper").onpointermove = (event) => {
  if (!event.buttons) return;
  $("wiper").setPointerCapture(event.pointerId);
  const { left, width } = $("wiper").getBoundingClientRect();
  wipe((event.clientX - left) / width);
};

const CLICKS = { h: "hold", s: "snapshot", r: "record", f: "full", c: "fold" };
const STEPS = { "[": ["strength", -1], "]": ["strength", 1], "-": ["clarity", -1], "=": ["clarity", 1], "+": ["clarity", 1] };
const WIPES = { ArrowLeft: -0.05, ArrowRight: 0.05, Home: -1, End: 1 };

document.onkeydown = (event) => {
  const { key } = event;
  if (event.metaKey || event.ctrlKey !== event.altKey) return; // both at once are AltGr
  const click = $(CLICKS[key.toLowerCase()]) ?? $("views").children[Number(key) - 1];
  if (click && !click.hidden && !event.repeat) click.click();
  else if (key in STEPS) slide(...STEPS[key]);
  else if (key in WIPES && event.target.type !== "range") wipe(picture.wipe + WIPES[key]);
  else return;
  event.preventDefault();
};

document.onvisibilitychange = askForLayers;
fold(locked || innerHeight < 420);
choose("restored");
wipe(0.5);
refresh(); // which disables the controls before there is a socket
connect();
setInterval(refresh, 100);
setInterval(() => figure("rate", status && picture.rate, (rate) => `${Math.round(rate)} fps`), 500);
