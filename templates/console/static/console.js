// Conveniences only: every page works without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

document.addEventListener("click", (event) => {
  for (const menu of all("details.menu[open]")) menu.open = menu.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  if (event.key === "Escape") {
    for (const menu of all("details.menu[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  } else if (event.key === "/" && !typing && all("input[type=search]").length) {
    event.preventDefault();
    all("input[type=search]")[0].select();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
    event.target.form?.requestSubmit();
  }
});

// One key presses the button that declares it, in the card that has the focus or else in the first.
document.addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  if (modified || event.target.matches("input, textarea, select")) return;
  const keyed = all("[aria-keyshortcuts]", event.target.closest(".card") ?? document);
  const control = keyed.find((each) => each.getAttribute("aria-keyshortcuts") === event.key);
  if (!control) return;
  event.preventDefault();
  control.matches("textarea") ? control.focus() : control.click();
});

// A filter applies as soon as it is picked, but not while arrow keys are still going through its choices.
for (const select of all(".filters select")) {
  let byKeyboard = false;
  select.addEventListener("keydown", () => (byKeyboard = true));
  select.addEventListener("pointerdown", () => (byKeyboard = false));
  select.addEventListener("change", () => byKeyboard || select.form.requestSubmit());
}

// A double click must not do a thing twice.
for (const form of all("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
  });
  window.addEventListener("pageshow", () => (form.ariaBusy = null));
}

for (const figure of all(".graph")) {
  const canvas = figure.querySelector(".canvas");
  const svg = canvas.querySelector("svg");

  // In a narrow window the drawing scrolls rather than shrinks, starting at what it is about.
  svg.style.minWidth = `${Math.min(svg.viewBox.baseVal.width, 840)}px`;
  const subject = svg.querySelector(".centre") ?? svg.querySelector(".memory, .rule") ?? svg;
  canvas.scrollLeft = subject.getBoundingClientRect().left - canvas.getBoundingClientRect().left - 24;

  const zoom = (factor) => {
    const before = svg.getBoundingClientRect().width;
    const after = Math.min(Math.max(before * factor, 240), svg.viewBox.baseVal.width * 4);
    svg.style.maxWidth = factor ? "none" : "100%";
    svg.style.minWidth = "0";
    svg.style.width = factor ? `${after}px` : "";
    if (factor) {
      canvas.scrollLeft += ((canvas.scrollLeft + canvas.clientWidth / 2) * (after - before)) / before;
      canvas.scrollTop += ((canvas.scrollTop + canvas.clientHeight / 2) * (after - before)) / before;
    }
  };
  for (const button of all("[data-zoom]", figure)) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.1 : 0.9);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") canvas.scrollBy(-event.movementX, -event.movementY);
  });

  // Pointing at a node, or tabbing to it, picks out its neighbours.
  const pickOut = (event) => {
    const number = event.target.closest(".node")?.dataset.node;
    const edges = number ? all(`[data-ends~="${number}"]`, svg) : [];
    const near = new Set([number, ...edges.flatMap((edge) => edge.dataset.ends.split(" "))]);
    svg.classList.toggle("picking", Boolean(number));
    for (const edge of all(".edge", svg)) edge.classList.toggle("near", edges.includes(edge));
    for (const node of all(".node", svg)) node.classList.toggle("near", near.has(node.dataset.node));
  };
  for (const name of ["pointerover", "pointerleave", "focusin"]) canvas.addEventListener(name, pickOut);
}

for (const chart of all(".chart")) chart.parentElement.scrollLeft = chart.parentElement.scrollWidth;

async function followTasks() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const task of all("[data-task]")) {
    const now = fresh.querySelector(`[data-task="${CSS.escape(task.dataset.task)}"] .progress`);
    if (now) {
      task.querySelector(".progress").replaceWith(now);
    } else if (all("input, textarea").some((field) => field.value !== field.defaultValue && field.type !== "checkbox")) {
      task.textContent = "The task has ended. Reload the page when you have finished typing.";
      delete task.dataset.task;
    } else {
      return location.replace(location.pathname + location.search);
    }
  }
  if (all("[data-task]").length) setTimeout(followTasks, 1000);
}
if (all("[data-task]").length) setTimeout(followTasks, 500);

// What is typed into a draft goes along with the page's other forms, whose answers can so keep it.
for (const draft of all("form.draft")) {
  for (const form of all("main form[method=post]:not(.draft)")) {
    form.addEventListener("formdata", ({ formData }) => {
      for (const [name, value] of new FormData(draft)) if (!formData.has(name)) formData.set(name, value);
    });
  }
}
