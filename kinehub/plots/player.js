// Plays the scene of `animation.skeleton` inside `parent`. Returns the view (time, turn and so on), which a later
// scene may start from, with `clock()`, `seek(seconds)` and `stop()`. Names only ever reach the page as text.
// A scene may have a `start` for its clock, and may be `bare` of controls.
function mountPlayer(parent, scene, earlier = {}) {
  const make = (into, tag, style, fields = {}) => {
    const element = into.appendChild(Object.assign(document.createElement(tag), fields));
    element.style.cssText = style;
    return element;
  };
  const unpack = (text) => text && new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const panels = scene.panels.map((p) => ({ ...p, points: unpack(p.points), circles: unpack(p.circles) }));
  const duration = Math.max(...panels.map((p) => p.duration));
  const start = scene.start ?? 0;
  const tick = 1 / Math.max(...panels.map((p) => p.fps));
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const view = { turn: 0, tilt: 0.25, zoom: 1, speed: 1, playing: scene.playing && !calm, ...earlier, time: 0 };

  const edge = "border:1px solid rgba(128,128,128,.3);border-radius:8px;";
  const control = edge + "font:inherit;color:inherit;background:none;padding:3px 8px;cursor:pointer;";
  const root = make(parent, "div", `${edge}box-sizing:border-box;height:${scene.height}px;padding:8px 10px;
    display:flex;flex-direction:column;gap:4px;font-size:14px`, { className: "kinehub-player" });
  if (scene.title) make(root, "b", "font-size:15px", { textContent: scene.title });
  const captions = make(root, "div", "display:flex;text-align:center;font-weight:600;overflow-wrap:anywhere");
  for (const p of panels) make(captions, "span", "flex:1;min-width:0;padding:0 4px", { textContent: p.name });
  const canvas = make(root, "canvas", "flex:1;min-height:0;width:100%;touch-action:pan-y", { role: "img" });
  canvas.ariaLabel = "Animation " + panels.map((p) => p.name).join(", ");
  const legend = make(root, "div", "display:flex;gap:12px;align-items:baseline;white-space:nowrap");
  for (const side of ["left", "right"].filter((side) => panels.some((p) => p.sides.includes(side))))
    make(legend, "span", `color:${scene.colours[side]};font-weight:600`, { textContent: "● " + side });
  const hint = panels.every((p) => p.flat) ? "" : "Drag turns, Ctrl+wheel zooms";
  make(legend, "span", "margin-left:auto;opacity:.65;font-size:12px;overflow:hidden;text-overflow:ellipsis", { textContent: hint });
  const bar = make(root, "div", "display:flex;flex-wrap:wrap;gap:4px 8px;align-items:center");
  const button = make(bar, "button", control + "width:58px;flex:none", { type: "button" });
  const slider = make(bar, "input", `flex:1 1 90px;min-width:0;accent-color:${scene.colours.left}`,
    { type: "range", min: 0, max: duration, step: "any", ariaLabel: "Time" });
  const clock = make(bar, "output", "font-variant-numeric:tabular-nums;white-space:nowrap", { ariaLive: "off" });
  const speed = make(bar, "select", control, { ariaLabel: "Speed" });
  for (const value of [0.25, 0.5, 1, 2])
    make(speed, "option", "color:#000", { value, textContent: value + "×", selected: value === view.speed });

  if (scene.bare) {
    legend.remove(), bar.remove();
    Object.assign(root.style, { border: "none", padding: 0, fontSize: "12px" });
  }

  const pen = canvas.getContext("2d");
  let pointer = null, request = 0, began = 0, isInSight = true;

  function line(from, to, colour, width) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
    pen.beginPath(), pen.moveTo(from[0], from[1]), pen.lineTo(to[0], to[1]), pen.stroke();
  }

  function dot([x, y], radius, colour) {
    pen.fillStyle = colour;
    pen.beginPath(), pen.arc(x, y, radius, 0, 2 * Math.PI), pen.fill();
  }

  function drawPanel(p, left, width, height) {
    const alike = panels.filter((other) => other.unit === p.unit);
    const [reach, rise] = ["reach", "rise"].map((key) => Math.max(1e-9, ...alike.map((other) => other[key])));
    const wide = p.flat ? reach : Math.max(reach, 0.6 * rise), tall = p.flat ? rise + 0.04 * wide : rise + 0.25 * wide;
    const scale = 0.48 * view.zoom * Math.min((width - 16) / wide, (height - 16) / tall);
    const [turn, tilt] = p.flat ? [0, 0] : [p.turn + view.turn, view.tilt];
    const lift = p.flat ? 0 : p.rise - rise; // everyone stands on one floor
    const project = (x, y, z) => { // to pixels, and how near the viewer it is; without perspective
      const near = x * Math.sin(turn) + y * Math.cos(turn), across = y * Math.sin(turn) - x * Math.cos(turn);
      const up = (z + lift) * Math.cos(tilt) - near * Math.sin(tilt);
      return [left + width / 2 + scale * across, (height - 16) / 2 - scale * up, near];
    };
    const ink = "#808080", faint = "rgba(128,128,128,.3)";
    const power = 10 ** Math.floor(Math.log10(wide / 2));
    const cell = +(power * [5, 2, 1].find((n) => n * power <= wide / 1.99)).toPrecision(1);
    pen.save(), pen.beginPath(), pen.rect(left, 0, width, height), pen.clip();
    for (let count = Math.floor(wide / cell), i = -count, end = count * cell; !p.flat && i <= count; i++) {
      line(project(i * cell, -end, -p.rise), project(i * cell, end, -p.rise), faint, 1);
      line(project(-end, i * cell, -p.rise), project(end, i * cell, -p.rise), faint, 1);
    }
    Object.assign(pen, { font: "12px system-ui,sans-serif", fillStyle: ink, textAlign: "left" });
    if (!scene.unscaled) {
      line([left + 8, height - 7], [left + 8 + cell * scale, height - 7], ink, 1.5);
      pen.fillText(`${cell} ${p.unit}`, left + 14 + cell * scale, height - 3);
    }
    for (const [axis, name] of p.flat || scene.bare ? [] : [..."xyz"].entries()) {
      const [from, to] = [project(0, 0, 0), project(...[0, 1, 2].map((i) => (i === axis) / scale))];
      const tip = (length) => [left + 34 + length * (to[0] - from[0]), height - 48 + length * (to[1] - from[1])];
      line(tip(0), tip(16), ink, 1), pen.fillText(name, tip(24)[0] - 3, tip(24)[1] + 3);
    }

    const [frames, persons, joints] = p.shape, count = persons * joints;
    const first = Math.min(Math.round(view.time * p.fps), frames - 1) * count;
    const placeOf = (i) => project(...p.points.subarray(3 * i, 3 * i + 3));
    const at = Array.from({ length: count }, (_, i) => placeOf(first + i));
    for (let i = 0; count === 1 && i < frames; i += Math.ceil(frames / 200)) dot(placeOf(i), 2, faint); // a lone point's path
    const bones = Array.from({ length: persons }, (_, n) =>
      p.bones.map(([a, b, side]) => [at[n * joints + a], at[n * joints + b], scene.colours[side]]));
    const depth = ([from, to]) => from[2] + to[2];
    for (const bone of bones.flat().filter((bone) => isFinite(depth(bone))).sort((a, b) => depth(a) - depth(b))) line(...bone, scene.bare ? 2.5 : 4);
    at.forEach((place, i) => {
      if (p.circles) dot(place, 20 * Math.sqrt(p.circles[first + i]), scene.colours.circle + "77");
      dot(place, count === 1 ? 8 : scene.bare ? 2 : 3.5, scene.colours[p.sides[i % joints]]);
    });
    const distances = at.map(([x, y]) => (pointer && isFinite(x) ? Math.hypot(x - pointer[0], y - pointer[1]) : 99));
    const nearest = distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0);
    if (distances[nearest] < 12) {
      pen.fillStyle = getComputedStyle(root).color;
      pen.fillText(p.joints[nearest % joints], at[nearest][0] + 9, at[nearest][1] - 7);
    }
    pen.restore();
  }

  function draw() {
    const { clientWidth: width, clientHeight: height } = canvas;
    for (const [side, size] of Object.entries({ width, height }))
      if (canvas[side] !== Math.round(size * devicePixelRatio)) canvas[side] = Math.round(size * devicePixelRatio);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const each = width / panels.length;
    if (each > 16 && height > 16) panels.forEach((p, index) => drawPanel(p, index * each, each, height));
    slider.value = view.time;
    clock.textContent = `${(start + view.time).toFixed(2)} / ${(start + duration).toFixed(2)} s`;
  }

  function advance() { // the clock chooses the frame, so a slow redraw drops frames and never slows the movement
    const time = (((performance.now() - began) / 1000) * view.speed) % (duration + tick);
    const shown = Math.min(Math.round(time / tick) * tick, duration);
    if (shown !== view.time) (view.time = shown), isInSight && draw();
    request = requestAnimationFrame(advance);
  }

  function play(playing) {
    view.playing = playing;
    button.textContent = playing ? "Pause" : "Play";
    began = performance.now() - (1000 * view.time) / view.speed;
    cancelAnimationFrame(request);
    if (playing) request = requestAnimationFrame(advance);
    draw();
  }

  button.onclick = () => play(!view.playing);
  slider.oninput = () => ((view.time = +slider.value), play(false));
  speed.onchange = () => ((view.speed = +speed.value), play(view.playing));
  canvas.style.cursor = hint && "grab";
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointerleave = () => ((pointer = null), draw());
  canvas.onpointermove = ({ buttons, offsetX, offsetY }) => {
    if (buttons && pointer) {
      view.turn += (offsetX - pointer[0]) / 100;
      view.tilt = Math.max(-1.57, Math.min(1.57, view.tilt + (offsetY - pointer[1]) / 100));
    }
    (pointer = [offsetX, offsetY]), draw();
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    (view.zoom = Math.max(0.3, Math.min(20, view.zoom * Math.exp(-event.deltaY / 400)))), draw();
  };
  const sizes = new ResizeObserver(draw);
  sizes.observe(canvas);
  const sight = new IntersectionObserver((changes) => (isInSight = changes.at(-1).isIntersecting));
  sight.observe(root);
  play(view.playing);
  return Object.assign(view, {
    clock: () => start + view.time,
    seek: (seconds) => ((view.time = Math.max(0, Math.min(duration, seconds - start))), play(false)),
    stop: () => (cancelAnimationFrame(request), sizes.disconnect(), sight.disconnect(), root.remove()),
  });
}
