/** A picture that can be fitted to its frame, zoomed and dragged about. */
import type { ComponentChildren, HTMLAttributes, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { onKeys } from "./keys";

/** Unasked, a picture shrinks to fit only as far as its text can be read. */
const SMALLEST_LEGIBLE = 0.7;
const LARGEST = 2;
const STEP = 1.25;
/** A pointer that moves fewer pixels than this is clicking. */
const DRAG = 4;
/** The share of the panel's height that the frame may take. */
const TALLEST = 0.3;

interface Props {
  width: number;
  height: number;
  frame: RefObject<HTMLDivElement | null>;
  attributes: HTMLAttributes<HTMLDivElement>;
  children: ComponentChildren;
}

export function Zoomable({ width, height, frame, attributes, children }: Props) {
  const [room, setRoom] = useState(panelRoom);
  const [zoom, setZoom] = useState<number | "fit">();
  const fit = Math.min(room.width / width, room.height / height, 1);
  const scale = zoom === "fit" ? fit : (zoom ?? Math.max(fit, SMALLEST_LEGIBLE));
  const anchor = useRef<() => void>(undefined);
  const dragged = useRef(0);

  useLayoutEffect(() => {
    const measure = () => setRoom(panelRoom());
    window.addEventListener("resize", measure);
    return () => window.removeEventListener("resize", measure);
  }, []);
  useLayoutEffect(() => {
    anchor.current?.();
    anchor.current = undefined;
  }, [scale]);

  /** Keeps the point at `x`, `y` of the frame where it is. */
  function zoomBy(factor: number, x = room.width / 2, y = (frame.current?.clientHeight ?? 0) / 2): void {
    const element = frame.current;
    const next = Math.min(Math.max(scale * factor, fit), LARGEST);
    if (!element || next === scale) return;
    const left = ((element.scrollLeft + x) * next) / scale - x;
    const top = ((element.scrollTop + y) * next) / scale - y;
    anchor.current = () => element.scrollTo(left, top);
    setZoom(next);
  }

  function onWheel(event: WheelEvent): void {
    if (!(event.ctrlKey || event.metaKey) || !frame.current) return;
    event.preventDefault();
    const { left, top } = frame.current.getBoundingClientRect();
    zoomBy(STEP ** (-event.deltaY / 100), event.clientX - left, event.clientY - top);
  }

  function onPointerMove({ buttons, movementX, movementY, pointerId, target }: PointerEvent): void {
    // On the frame itself, the pointer may be holding a scroll bar.
    const panning = dragged.current > DRAG || target !== frame.current;
    dragged.current = buttons === 1 && panning ? dragged.current + Math.hypot(movementX, movementY) : 0;
    if (dragged.current <= DRAG) return;
    // The capture also keeps the end of a drag from clicking on a node.
    frame.current?.setPointerCapture(pointerId);
    frame.current?.scrollBy(-movementX, -movementY);
  }

  const [zoomOut, zoomIn, fitAll] = [() => zoomBy(1 / STEP), () => zoomBy(STEP), () => setZoom("fit")];
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the frame and the buttons inside
    <div class="zoomable" onKeyDown={onKeys({ "-": zoomOut, "+": zoomIn, "=": zoomIn, "0": fitAll })}>
      <div
        {...attributes}
        ref={frame}
        style={{ maxHeight: `${room.height + 1}px` }}
        onWheel={onWheel}
        onPointerMove={onPointerMove}
      >
        <svg role="presentation" viewBox={`0 0 ${width} ${height}`} width={Math.floor(width * scale)}>
          {children}
        </svg>
      </div>
      <span class="buttons">
        <button
          type="button"
          aria-label="Zoom out"
          title="Zoom out (-)"
          disabled={scale <= fit}
          onClick={zoomOut}
        >
          −
        </button>
        <button
          type="button"
          aria-label="Zoom in"
          title="Zoom in (+)"
          disabled={scale >= LARGEST}
          onClick={zoomIn}
        >
          +
        </button>
        <button type="button" title="Fit the whole graph (0)" disabled={scale === fit} onClick={fitAll}>
          Fit
        </button>
      </span>
    </div>
  );
}

function panelRoom() {
  return { width: window.innerWidth, height: window.innerHeight * TALLEST };
}
