import { type Child, clamp, element, fill } from "./dom";

const box = element("div.tooltip");
box.hidden = true;
document.body.append(box);
addEventListener("scroll", hideTooltip, { capture: true, passive: true });

export function showTooltip(
    at: { clientX: number; clientY: number },
    title: string,
    ...lines: Child[]
): void {
    fill(box, element("strong", title), ...lines.map((line) => line && element("div", line)));
    box.hidden = false;
    const below = at.clientY + 18;
    const top = below + box.offsetHeight < innerHeight ? below : at.clientY - box.offsetHeight - 10;
    const left = clamp(at.clientX + 12, 4, document.documentElement.clientWidth - box.offsetWidth - 8);
    box.style.translate = `${left}px ${Math.max(top, 4)}px`;
}

export function hideTooltip(): void {
    box.hidden = true;
}
