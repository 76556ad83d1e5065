"use strict";
(() => {
  // Copying a selection, unlike writing text to the clipboard, carries italics and rules to Word.
  for (const button of document.querySelectorAll("button.copy")) {
    const label = button.textContent;
    button.addEventListener("click", () => {
      getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
      const isCopied = document.execCommand("copy");
      button.textContent = isCopied ? "Copied" : "Selected: press Ctrl+C to copy";
    });
    button.addEventListener("blur", () => {
      button.textContent = label;
    });
  }

  // On a narrow screen the contents fold into a bar that stays at the top.
  const contents = /** @type {HTMLDetailsElement} */ (document.querySelector("nav details"));
  const narrow = matchMedia("not (min-width: 64rem)");
  function fitContents() {
    contents.open = !narrow.matches;
    contents.classList.toggle("folding", narrow.matches);
  }
  narrow.addEventListener("change", fitContents);
  fitContents();

  /** Unfolds what a link leads to. @param {string} hash */
  function reveal(hash) {
    const fold = document.getElementById(hash.slice(1))?.closest("details");
    if (fold) fold.open = true;
  }
  for (const link of document.querySelectorAll("a")) {
    link.addEventListener("click", () => {
      reveal(link.hash);
      fitContents();
    });
  }
  reveal(location.hash);

  // On paper nothing can be unfolded, and not every browser lets a style sheet open it.
  /** @type {HTMLDetailsElement[]} */
  const unfolded = [];
  addEventListener("beforeprint", () => {
    for (const part of document.querySelectorAll("details")) {
      if (!part.open && part !== contents) unfolded.push(part);
    }
    for (const part of unfolded) part.open = true;
  });
  addEventListener("afterprint", () => {
    for (const part of unfolded.splice(0)) part.open = false;
  });
})();
