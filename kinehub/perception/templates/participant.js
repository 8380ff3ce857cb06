"use strict";
// The server holds the participant's place; this page only shows it.
const $ = (selector) => document.querySelector(selector);
const videos = [...document.querySelectorAll("video")];
const sides = ["left", "right"];
const STILL_MS = 500; // before each video
const PAUSED_MS = 1000; // between tries while the server is away
let state, plays, shownAt;

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
}

function enable(on) {
  for (const button of document.querySelectorAll("#trial button")) button.disabled = !on;
}

function tell(problem, canRetry = false) {
  $("#problem").hidden = !problem;
  $("#problem span").textContent = problem;
  $("#retry").hidden = !canRetry;
}

// Keeps trying until the server answers. Every request is safe to repeat.
async function request(path, sent) {
  const options = sent && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(sent) };
  for (;;) {
    const response = await fetch(path, options).catch(() => null);
    const content = response?.status < 500 && (await response.blob().catch(() => null));
    if (content) {
      tell("");
      if (!response.ok) throw new Error(await content.text());
      return content;
    }
    tell("The connection is lost. Please keep this page open; it will go on by itself.");
    await wait(PAUSED_MS);
  }
}

async function go(path, sent) {
  enable(false);
  state = JSON.parse(await (await request(path, sent)).text());
  if (!state.participant) return show("consent");
  if (state.trial === 0) return show("instructions");
  if (state.trial !== null) return begin();
  $("#code").textContent = state.participant;
  show(state.commented ? "done" : "comment");
}

// Both videos are in memory before either plays, so that the network cannot make one stutter.
async function begin() {
  $("#count").textContent = state.trial ? `Round ${state.trial} of ${state.trials}` : "Practice";
  show("trial");
  const contents = await Promise.all(sides.map((side) => request(`video/${state.trial}/${side}`)));
  videos.forEach((video, index) => {
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(contents[index]);
  });
  plays = 0;
  await play();
}

async function play() {
  enable(false);
  for (const video of videos) video.currentTime = 0;
  for (const video of videos) {
    video.classList.add("playing");
    await wait(STILL_MS);
    while (document.hidden) await wait(STILL_MS);
    await new Promise((resolve, reject) => {
      video.onended = resolve;
      video.onerror = () => reject(new Error("This browser cannot play the video."));
      video.play().catch(reject);
    });
    video.classList.remove("playing");
  }
  if (++plays === 1) shownAt = performance.now();
  enable(true);
}

function answer(side) {
  return go("answer", { trial: state.trial, side, seconds: Math.round(performance.now() - shownAt) / 1000, plays });
}

// One thing happens at a time, so that a double click counts once.
let busy = false;
async function run(action) {
  if (busy) return;
  busy = true;
  await action().catch((error) => tell(error.message, true));
  busy = false;
}

const actions = {
  agree: () => go("join", { consent: true }),
  begin,
  replay: play,
  left: () => answer("left"),
  right: () => answer("right"),
  finish: () => go("comment", { text: $("textarea").value }).then(() => ($("textarea").value = "")),
  next: () => go("leave", {}),
  retry: () => go("state"),
};
for (const [id, action] of Object.entries(actions)) $(`#${id}`).onclick = () => run(action);
for (const video of videos) video.oncontextmenu = () => false;
run(actions.retry);
