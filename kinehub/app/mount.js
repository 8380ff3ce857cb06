// Puts the player of `plots/player.js` on a page, and ties it to the charts that `widgets.chart` marks as timed.
// The view outlives a scene, so the next clip is seen from the same side, and a rerun does not restart the same one.
export default function ({ data, parentElement: parent, setTriggerValue }) {
  const scene = JSON.stringify(data.scene);
  if (parent.scene !== scene) {
    parent.view?.stop();
    parent.view = mountPlayer(parent, data.scene, parent.view);
  }
  parent.scene = scene;
  if (data.rerun) setTriggerValue("shown", true);
  const untie = data.scene.bare ? null : tieToCharts(parent.view);
  return () => {
    untie?.();
    setTimeout(() => parent.isConnected || parent.view.stop());
  };
}

// A click on a chart moves the player to that moment, and a line on the chart follows the player.
function tieToCharts(view) {
  const spanOf = (panel) => { // the seconds at the two ends of a chart's panel
    const layout = panel.closest(".js-plotly-plot")?.layout;
    const unit = layout?.meta?.timed, axis = "xaxis" + panel.dataset.subplot.match(/^x(\d*)/)[1];
    return unit && layout[axis]?.range?.map((end) => end * unit);
  };
  const seek = ({ target, clientX }) => {
    const span = target.matches(".nsewdrag") && spanOf(target);
    if (!span) return;
    const { left, width } = target.getBoundingClientRect();
    view.seek(span[0] + ((clientX - left) / width) * (span[1] - span[0]));
  };
  const follow = () => {
    for (const panel of document.querySelectorAll(".nsewdrag")) {
      const span = spanOf(panel);
      if (!span) continue;
      let line = panel.parentNode.querySelector(".kinehub-cursor");
      if (!line) {
        line = panel.parentNode.appendChild(document.createElementNS(panel.namespaceURI, "rect"));
        line.classList.add("kinehub-cursor");
        line.style.cssText = "width:1.5px;fill:#888;pointer-events:none";
      }
      const share = (view.clock() - span[0]) / (span[1] - span[0]);
      const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => +panel.getAttribute(name));
      const place = { x: x + share * width, y, height: share >= 0 && share <= 1 ? height : 0 };
      for (const [name, value] of Object.entries(place))
        if (line.getAttribute(name) != value) line.setAttribute(name, value);
    }
  };
  const timer = setInterval(follow, 66);
  document.addEventListener("pointerdown", seek, true);
  return () => (clearInterval(timer), document.removeEventListener("pointerdown", seek, true));
}
