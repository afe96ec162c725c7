import { clamp } from "../dom";
import { followWheel, gutter, rightMargin, view } from "../view";

export interface GestureHandlers {
    hover(event: PointerEvent): void;
    /** Without times when the drag is over. */
    drag(times?: [number, number]): void;
    click(event: MouseEvent): void;
    doubleClick(event: MouseEvent): void;
}

/** In pixels; a shorter movement is a click. */
const shortestDrag = 4;

export function timeAt(canvas: HTMLElement, x: number): number {
    return view.begin + clamp((x - gutter) / (canvas.clientWidth - gutter - rightMargin), 0, 1) * view.span;
}

/** Dragging zooms to what was dragged over; with Shift, the middle button or a finger, it pans. */
export function followGestures(canvas: HTMLElement, handlers: GestureHandlers): void {
    let press: { from: number; latest: number; pans: boolean } | undefined;
    let hasDragged = false;

    canvas.addEventListener("pointerdown", (event) => {
        hasDragged = false;
        if (event.button > 1 || event.offsetX < gutter) return;
        const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
        press = { from: event.offsetX, latest: event.offsetX, pans };
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
        if (press === undefined) {
            handlers.hover(event);
            return;
        }
        hasDragged ||= Math.abs(event.offsetX - press.from) >= shortestDrag;
        if (!hasDragged) return;
        if (press.pans)
            view.pan((press.latest - event.offsetX) / (canvas.clientWidth - gutter - rightMargin));
        else handlers.drag([timeAt(canvas, press.from), timeAt(canvas, event.offsetX)]);
        press.latest = event.offsetX;
    });
    canvas.addEventListener("lostpointercapture", () => {
        if (press !== undefined && hasDragged && !press.pans) {
            const times = [timeAt(canvas, press.from), timeAt(canvas, press.latest)];
            view.show(Math.min(...times), Math.max(...times));
        }
        press = undefined;
        handlers.drag();
    });
    canvas.addEventListener("click", (event) => {
        if (!hasDragged) handlers.click(event);
    });
    canvas.addEventListener("dblclick", (event) => handlers.doubleClick(event));
    followWheel(canvas, gutter, gutter + rightMargin);
}
