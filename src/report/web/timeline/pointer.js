// The timeline's mouse and touch: drag to pan, pinch or Ctrl and the wheel to zoom, tap to select.
/* global timelineAxisHeight */
/* exported listenToTimelinePointer */

/** @param {Timeline} timeline */
function listenToTimelineWheel(timeline) {
  const { viewport } = timeline.state;
  const onWheel = (/** @type {WheelEvent} */ event) => {
    const pixelsPerLine = 16;
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerLine;
    if (event.ctrlKey || event.metaKey) {
      const anchor = viewport.timeAt(Math.max(event.offsetX, viewport.left));
      viewport.zoom(Math.exp(-0.005 * scale * event.deltaY), anchor);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      viewport.pan(scale * (event.deltaX || event.deltaY));
    } else {
      return;
    }
    event.preventDefault();
    timeline.changed();
  };
  timeline.canvas.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {Timeline} timeline */
function listenToTimelinePointer(timeline) {
  const { canvas, scroller, state } = timeline;
  const { viewport } = state;
  /** @type {Map<number, {x: number, y: number}>} where each pointer that is down was last */
  const pointers = new Map();
  let press = { x: 0, y: 0, hasMoved: false, marks: false };
  const pointOf = (/** @type {MouseEvent} */ event) => {
    const box = canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const point = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, point);
    const marks = event.shiftKey || point.y < timelineAxisHeight;
    press = { ...point, hasMoved: pointers.size > 1, marks: marks && pointers.size === 1 };
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    const before = pointers.get(event.pointerId);
    if (!before) {
      timeline.hover(point);
      return;
    }
    const slackPixels = event.pointerType === "touch" ? 8 : 3;
    press.hasMoved ||= Math.hypot(point.x - press.x, point.y - press.y) > slackPixels;
    if (!press.hasMoved) return;
    const other = [...pointers.values()].find((it) => it !== before);
    pointers.set(event.pointerId, point);
    timeline.hover(null);
    if (press.marks) {
      const [begin, end] = [press.x, point.x]
        .sort((one, two) => one - two)
        .map((x) => viewport.timeAt(x));
      state.marked = { begin, end };
    } else if (other) {
      const spread = (/** @type {{x: number, y: number}} */ it) =>
        Math.hypot(it.x - other.x, it.y - other.y) || 1;
      viewport.zoom(spread(point) / spread(before), viewport.timeAt(other.x));
    } else {
      viewport.pan(before.x - point.x);
      // The browser itself scrolls for a finger.
      if (event.pointerType !== "touch") scroller.scrollTop += before.y - point.y;
    }
    timeline.changed();
  });

  const release = (/** @type {PointerEvent} */ event) => {
    if (!pointers.delete(event.pointerId)) return;
    const isDone = event.type === "pointerup";
    if (isDone && state.marked) viewport.set(state.marked.begin, state.marked.end);
    state.marked = null;
    if (isDone && !press.hasMoved) timeline.tap(press, event.pointerType === "touch" ? 12 : 4);
    timeline.changed();
  };
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerleave", () => timeline.hover(null));
  // A finger cannot hover, and on a phone the details lie out of sight.
  canvas.addEventListener("click", (event) => press.hasMoved || timeline.hover(pointOf(event)));
  canvas.addEventListener("dblclick", () => timeline.zoomToSelection());
  listenToTimelineWheel(timeline);
}
