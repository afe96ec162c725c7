import { followAddress, recallNumber, remember } from "./address";
import { data } from "./data";
import { clamp } from "./dom";

/** Where time starts in the timeline and in the charts below it, in pixels from the left. */
export const gutter = 176;
export const rightMargin = 16;

const shortestSpan = 20;

/** The stretch of time that the timeline and the charts show together. It stays within what the page holds. */
class View {
    readonly first = data.timeline.stretch[0];
    readonly whole = Math.max(data.timeline.stretch[1] - this.first, shortestSpan);
    begin = this.first;
    end = this.first + this.whole;
    private readonly listeners: (() => void)[] = [];

    get span(): number {
        return this.end - this.begin;
    }

    onChange(listener: () => void): void {
        this.listeners.push(listener);
    }

    show(begin: number, end: number): void {
        const span = clamp(end - begin, shortestSpan, this.whole);
        this.begin = clamp(begin + (end - begin - span) / 2, this.first, this.first + this.whole - span);
        this.end = this.begin + span;
        if (span === this.whole) remember({ from: undefined, to: undefined });
        else remember({ at: "timeline", from: Math.round(this.begin), to: Math.round(this.end) });
        for (const listener of this.listeners) listener();
    }

    showAll(): void {
        this.show(this.first, this.first + this.whole);
    }

    /** With some of what came before and after. */
    frame(begin: number, end: number): void {
        this.centre((begin + end) / 2, 1.5 * (end - begin));
    }

    centre(time: number, span: number): void {
        this.show(time - span / 2, time + span / 2);
    }

    /** `anchor` is the share of the width, from the left, that stays where it is. */
    zoom(factor: number, anchor = 0.5): void {
        const span = clamp(this.span / factor, shortestSpan, this.whole);
        const begin = this.begin + anchor * (this.span - span);
        this.show(begin, begin + span);
    }

    /** By a share of the width. */
    pan(share: number): void {
        this.show(this.begin + share * this.span, this.end + share * this.span);
    }

    /** Round times, about 110 pixels apart. */
    ticks(width: number): { times: number[]; step: number } {
        const min = Math.max(1, (this.span * 110) / Math.max(width, 1));
        const power = 10 ** Math.floor(Math.log10(min));
        const step = power * ([1, 2, 5].find((factor) => power * factor >= min) ?? 10);
        const first = Math.ceil(this.begin / step);
        const length = Math.floor(this.end / step) - first + 1;
        return { times: Array.from({ length }, (_, index) => (first + index) * step), step };
    }
}

export const view = new View();

followAddress(() => {
    const [from, to] = [recallNumber("from"), recallNumber("to")];
    if (from !== undefined && to !== undefined && from < to && Number.isFinite(to - from))
        view.show(from, to);
    else view.showAll();
});

/** Ctrl and the wheel, or a pinch, zoom; a sideways turn pans. The plain wheel is left to scroll the page. */
export function followWheel(target: HTMLElement, leftMargin = 0, margins = 0): void {
    const turned = (event: WheelEvent): void => {
        const { left, width } = target.getBoundingClientRect();
        const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.ctrlKey || event.metaKey) {
            const anchor = clamp((event.clientX - left - leftMargin) / (width - margins), 0, 1);
            view.zoom(Math.exp(-clamp(event.deltaY * pixels, -40, 40) / 100), anchor);
        } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            view.pan(((event.deltaX || event.deltaY) * pixels) / (width - margins));
        } else {
            return;
        }
        event.preventDefault();
    };
    target.addEventListener("wheel", turned, { passive: false });
}
