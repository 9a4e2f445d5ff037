const tip = document.getElementById("tip");
const REACH = 30;
let pointed = null;

function point(mark, event) {
  pointed?.classList.remove("pointed");
  pointed = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("pointed");
  tip.textContent = mark.dataset.tip;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = event.clientY - tip.offsetHeight - 14;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, room))}px`;
  tip.style.top = `${above > 0 ? above : event.clientY + 18}px`;
}

function nearest(marks, { clientX: x, clientY: y }) {
  let best = null;
  let least = REACH;
  for (const mark of marks) {
    const box = mark.getBoundingClientRect();
    const distance = Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
    if (distance <= least) [best, least] = [mark, distance]; // of two, the one drawn on top
  }
  return best;
}

// Without scripts, each mark's <title> still shows its values.
for (const chart of document.querySelectorAll(".chart")) {
  const marks = [...chart.querySelectorAll("title")].map((title) => {
    const mark = title.parentNode;
    mark.dataset.tip = title.textContent;
    title.remove();
    return mark;
  });
  chart.onpointermove = chart.onpointerdown = (event) => point(nearest(marks, event), event);
  chart.onpointerleave = (event) => event.pointerType === "mouse" && point(null);
}
addEventListener("scroll", () => point(null));

for (const button of document.querySelectorAll(".command button")) {
  button.hidden = false;
  button.onclick = () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    // navigator.clipboard is missing on a page that is served over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
}
