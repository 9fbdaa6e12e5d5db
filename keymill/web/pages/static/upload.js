const zone = document.querySelector(".drop");
const { files, collection } = zone.closest("form").elements;

function suggestName() {
  collection.value ||= files.files[0]?.name.split(".")[0].replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-+/, "") ?? "";
}

files.addEventListener("change", suggestName);
addEventListener("dragleave", () => zone.classList.remove("over"));
addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  files.files = event.dataTransfer.files;
  suggestName();
});
