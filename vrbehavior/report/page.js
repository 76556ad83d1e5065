"use strict";
// Copying a selection, unlike writing text to the clipboard, carries the italics and rules to Word.
for (const button of document.querySelectorAll("button.copy")) {
  const label = button.textContent;
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C to copy";
  });
  button.addEventListener("blur", () => (button.textContent = label));
}

// On paper nothing can be unfolded, and not every browser lets a style sheet open it.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...unfolded, ...document.querySelectorAll("details:not([open])")];
  for (const part of unfolded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of unfolded.splice(0)) part.open = false;
});
