"use strict";

const settings = JSON.parse(document.body.dataset.settings);
const element = (id) => document.getElementById(id);
const TRACE_SECONDS = 10;
const MOST_FPS = 30;
const FEWEST_FPS = 8;
const STATES = {
  watching: "Watching.",
  nobody: "Nobody is in view.",
  "partly seen": "Too little of the body has been in view. Step back until it shows from head to feet.",
  busy: "The computer is too busy to follow the movement. Close other programs.",
  ended: "Ended.",
};
const NO_CAMERA = "No camera was found. Connect one and start again, or give kinehub watch a video.";
const CAMERA_FAULTS = {
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA,
  NotAllowedError: "The camera is not allowed. Allow it beside the browser's address, and in the computer's privacy settings.",
  NotReadableError: "The camera could not be opened. Close other programs that use it, and start again.",
};

const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
const snapshot = document.createElement("canvas");
let turn = null; // names this watching to the server
let isRunning = false;
let isUnsaved = false;
let recent = []; // the looks of the last seconds

async function post(action, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ turn, ...body }) };
  const response = await fetch(action, options).catch(() => {
    throw new Error("kinehub watch is no longer running. Start it again, and reload this page.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const ask = async (action, body) => (await post(action, body)).json();

function write(id, text) {
  if (element(id).textContent !== String(text)) element(id).textContent = text;
}

function say(text, needsAttention = false) {
  write("status", text);
  element("status").classList.toggle("attention", needsAttention);
}

// The camera

async function openCamera() {
  const chosen = element("camera").value;
  const wanted = { width: { ideal: 1280 }, frameRate: { ideal: MOST_FPS }, ...(chosen && { deviceId: { exact: chosen } }) };
  say("Waiting for the camera. The browser may ask whether to allow it.");
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
    await video.play();
  } catch (error) {
    element("camera").value = "";
    throw new Error(CAMERA_FAULTS[error.name] ?? `The camera could not be opened (${error.message}).`);
  }
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((device) => device.kind === "videoinput");
  element("camera").replaceChildren(...cameras.map((camera) => new Option(camera.label, camera.deviceId)));
  element("camera").value = video.srcObject.getVideoTracks()[0].getSettings().deviceId;
  element("camera").hidden = cameras.length < 2;
}

function closeCamera() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
}

async function takePicture() {
  const early = (recent.at(-1)?.askedAt ?? 0) + 1000 / MOST_FPS - performance.now();
  // A hidden tab's timers wait for a whole second.
  if (early > 0 && !document.hidden) await new Promise((resolve) => setTimeout(resolve, early));
  if (!video.srcObject.active) throw new Error("The camera was disconnected. What was seen until then can be saved.");
  const shrink = Math.min(1, settings.longest_side / Math.max(video.videoWidth, video.videoHeight));
  snapshot.width = Math.round(video.videoWidth * shrink);
  snapshot.height = Math.round(video.videoHeight * shrink);
  snapshot.getContext("2d").drawImage(video, 0, 0, snapshot.width, snapshot.height);
  return { seconds: performance.now() / 1000, picture: snapshot.toDataURL("image/jpeg", 0.85).split(",")[1] };
}

// Drawing

async function drawPicture(look) {
  const bytes = Uint8Array.from(atob(look.picture), (letter) => letter.charCodeAt(0));
  const sent = bytes.length ? await createImageBitmap(new Blob([bytes])) : null;
  const canvas = element("picture");
  [canvas.width, canvas.height] = look.size;
  const pen = canvas.getContext("2d");
  if (settings.camera || sent) pen.drawImage(sent ?? snapshot, 0, 0);
  sent?.close();
  pen.lineCap = "round";
  const bones = settings.bones.filter(([a, b]) => look.outline[a] && look.outline[b]);
  for (const [width, edge] of [[5, "white"], [3, null]]) {
    for (const [a, b, colour] of bones) {
      Object.assign(pen, { lineWidth: width, strokeStyle: edge ?? colour });
      pen.beginPath();
      pen.moveTo(...look.outline[a]);
      pen.lineTo(...look.outline[b]);
      pen.stroke();
    }
  }
  pen.fillStyle = "white";
  for (const point of look.outline.filter(Boolean)) pen.fillRect(point[0] - 1, point[1] - 1, 2, 2);
}

function drawAngle() {
  const canvas = element("trace");
  const pen = canvas.getContext("2d");
  const values = recent.map((look) => look.angles[element("angle").value]);
  const known = values.filter(Number.isFinite);
  write("degrees", Number.isFinite(values.at(-1)) ? `${Math.round(values.at(-1))}°` : "–");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (!known.length) return;
  const low = 30 * Math.floor(Math.min(0, ...known) / 30);
  const high = 30 * Math.ceil(Math.max(30, ...known) / 30);
  const y = (value) => 14 + ((high - value) / (high - low)) * (canvas.height - 28);
  const x = (look) => canvas.width - ((recent.at(-1).seconds - look.seconds) / TRACE_SECONDS) * (canvas.width - 56);
  Object.assign(pen, { font: "16px system-ui", fillStyle: "#bdc1c6", strokeStyle: "#56b4e9", lineWidth: 3, lineJoin: "round" });
  for (const value of new Set([low, 0, high])) pen.fillText(`${value}°`, 8, y(value) + 5);
  pen.beginPath();
  values.forEach((value, i) => pen[Number.isFinite(values[i - 1]) ? "lineTo" : "moveTo"](x(recent[i]), y(value)));
  pen.stroke();
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function show(summary) {
  write("label", summary.label ?? "–");
  write("count", summary.count ?? "–");
  element("save").disabled = !summary.can_save;
  const rows = summary.actions.map((action) => {
    const row = document.createElement("tr");
    for (const text of [clock(action.start), clock(action.end), action.predicted, action.repetitions]) {
      row.insertCell().textContent = text;
    }
    return row;
  });
  element("actions").replaceChildren(...rows.reverse());
}

function showPace() {
  const [first, last] = [recent[0], recent.at(-1)];
  const elapsed = (last.askedAt - first.askedAt) / 1000;
  if (elapsed < 1) return write("pace", clock(last.seconds));
  const rate = (recent.length - 1) / elapsed;
  let note = "";
  if ((last.seconds - first.seconds) / elapsed < 0.9) note = " · slower than real time";
  else if (rate < FEWEST_FPS) note = " · too few for quick movements";
  write("pace", `${clock(last.seconds)} · ${Math.round(rate)} pictures a second${note}`);
}

// Watching

async function follow() {
  while (isRunning) {
    const picture = settings.camera ? await takePicture() : {};
    const askedAt = performance.now();
    const look = await ask("look", picture);
    isUnsaved = settings.camera && look.can_save;
    show(look);
    const isLate = look.seconds - recent.at(-1)?.seconds > settings.longest_bridge;
    const state = isLate && look.state === "partly seen" ? "busy" : look.state;
    say(STATES[state], state !== "watching");
    if (look.outline) {
      recent = recent.filter((earlier) => earlier.seconds > look.seconds - TRACE_SECONDS);
      recent.push({ seconds: look.seconds, angles: look.angles, askedAt });
      await drawPicture(look);
      drawAngle();
      showPace();
    }
    if (look.state === "ended") return;
  }
}

async function start() {
  if (isUnsaved && !confirm("What was seen has not been saved. Start again without it?")) return;
  element("start").disabled = element("camera").disabled = true;
  try {
    if (settings.camera) await openCamera();
    say("Getting ready…");
    ({ turn } = await ask("start"));
    [isRunning, isUnsaved, recent] = [true, false, []];
    element("stop").disabled = false;
    await follow();
    say(settings.camera ? "Stopped. The camera is off." : STATES.ended);
  } catch (error) {
    say(error.message, true);
  }
  closeCamera();
  if (element("stop").disabled === false) await ask("stop").then(show, () => {});
  isRunning = element("start").disabled = element("camera").disabled = false;
  element("stop").disabled = true;
}

async function save() {
  const format = element("format").value;
  const stamp = new Date().toLocaleString("sv").replace(/\D/g, "-");
  const address = URL.createObjectURL(await (await post("save", { format })).blob());
  Object.assign(document.createElement("a"), { href: address, download: `watched-${stamp}${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  isUnsaved = false;
}

async function resume() {
  const summary = await ask("state");
  turn = summary.turn;
  isUnsaved = settings.camera && summary.can_save;
  show(summary);
  element("start").disabled = false;
  if (settings.camera) say("The camera is off. Start it, and stand where it sees your whole body.");
  else if (summary.seconds) say("Press Play to watch it again.");
  else await start();
}

const complain = (error) => say(error.message, true);
element("start").onclick = start;
element("stop").onclick = () => (isRunning = false);
element("save").onclick = () => save().catch(complain);
element("angle").onchange = drawAngle;
resume().catch(complain);
