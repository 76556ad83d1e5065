// Copying a selection, unlike writing text to the clipboard, carries the italics and rules to Word.
for (const button of document.querySelectorAll("button.copy")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Now press Ctrl+C";
  });
}
