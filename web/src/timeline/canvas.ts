/** Sizes and clears a canvas for the screen's density. The context that it gives counts in CSS pixels. */
export function prepare(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const context = canvas.getContext("2d");
    if (context === null) throw new Error("this browser cannot draw on a canvas");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = "middle";
    // Without ligatures, which would make a times sign of the x in 0x10.
    context.textRendering = "optimizeSpeed";
    return context;
}

/** Draws as much of `text` as fits into `capacity` pixels. */
export function fitText(
    context: CanvasRenderingContext2D,
    text: string,
    x: number,
    y: number,
    capacity: number,
): void {
    let shown = text;
    let length = text.length;
    for (let width; (width = context.measureText(shown).width) > capacity;) {
        length = Math.min(length - 1, Math.floor((length * capacity) / width));
        if (length < 2) return;
        shown = `${text.slice(0, length)}…`;
    }
    context.fillText(shown, x, y);
}
