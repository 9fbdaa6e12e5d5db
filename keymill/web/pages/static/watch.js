// While a job is active, the page is fetched again. A server that is restarting is simply asked later.
let shown = document.querySelector("main").innerHTML;
while (document.querySelector("[data-active]")) {
  await new Promise((resume) => setTimeout(resume, 700));
  const response = await fetch(location.href).catch(() => null);
  if (!response || response.status >= 500) continue;
  if (response.redirected || !response.ok) {
    location.replace(response.url);
    break;
  }
  const main = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (main.innerHTML === shown) continue;
  shown = main.innerHTML;
  const focused = document.activeElement.id;
  document.querySelector("main").replaceWith(main);
  document.getElementById(focused)?.focus();
}
