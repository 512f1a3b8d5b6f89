// Fills cfrecommend's placeholders, and reports product views, impressions and clicks.
(() => {
  "use strict";

  const PLACEHOLDER = "[data-cfrecommend-placeholder]";
  const LIST = "[data-cfrecommend-token]";
  const CARD = "[data-cfrecommend-product]";
  const SEEN_AFTER = 500; // milliseconds for which half of a card must stay on screen
  const MOST = { placeholders: 20, shown: 500 }; // in one request, as in limits.py

  const settings = document.currentScript.dataset;
  const reporting = !navigator.globalPrivacyControl;
  const handled = new WeakSet(); // placeholders asked for, cards watched and lists reported
  const onScreen = new Set();
  const timers = new WeakMap();
  let queue = Promise.resolve();

  // The server knows a same-origin request by the browser's own headers, so a cached page needs no CSRF token.
  const post = (url, body, keepalive) =>
    fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      keepalive,
    });

  const isNew = (element) => !handled.has(element) && handled.add(element);
  const unhandled = (selector) => [...document.querySelectorAll(selector)].filter(isNew);

  async function load(placeholders, viewed) {
    const cards = [...document.querySelectorAll(CARD)].map((card) => card.dataset.cfrecommendProduct);
    const response = await post(settings.widgets, {
      placeholders: placeholders.map((each) => each.dataset.cfrecommendPlaceholder),
      shown: [...new Set([settings.viewed, ...cards])].filter(Boolean).slice(0, MOST.shown),
      viewed,
    });
    if (!response.ok) return;
    const { widgets } = await response.json();
    placeholders.forEach((each, index) => {
      each.outerHTML = widgets[index];
    });
    document.dispatchEvent(new CustomEvent("cfrecommend:loaded"));
  }

  // Requests take turns, so that each knows what the last one showed, and a new guest gets one session.
  function scan(viewed) {
    const placeholders = unhandled(PLACEHOLDER);
    while (placeholders.length || viewed) {
      const turn = [placeholders.splice(0, MOST.placeholders), viewed];
      queue = queue.then(() => load(...turn)).catch(() => {}); // the page is whole without its widgets
      viewed = undefined;
    }
    if (reporting) unhandled(`${LIST} ${CARD}`).forEach((card) => watcher.observe(card));
  }

  // A click is also an impression, however short the look was.
  function report(list, product) {
    const token = list.dataset.cfrecommendToken;
    const events = isNew(list) ? [{ kind: "impression", token }] : [];
    if (product) events.push({ kind: "click", token, product });
    if (events.length) post(settings.events, { events }, true).catch(() => {});
  }

  function time(card) {
    clearTimeout(timers.get(card));
    const list = card.closest(LIST);
    if (list && onScreen.has(card) && !document.hidden) timers.set(card, setTimeout(report, SEEN_AFTER, list));
  }

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio } of entries) {
        if (intersectionRatio >= 0.5) onScreen.add(target);
        else onScreen.delete(target);
        time(target);
      }
    },
    { threshold: 0.5 },
  );

  function click(event) {
    const card = event.target.closest?.("a[href], button, input[type=submit]")?.closest(CARD);
    const list = card?.closest(LIST);
    if (list && event.button < 2) report(list, card.dataset.cfrecommendProduct);
  }

  function start() {
    scan(reporting ? settings.viewed : undefined);
    new MutationObserver(() => scan()).observe(document.documentElement, { childList: true, subtree: true });
    if (!reporting) return;
    document.addEventListener("visibilitychange", () => onScreen.forEach(time));
    document.addEventListener("click", click, true);
    document.addEventListener("auxclick", click, true);
  }

  if (document.prerendering) document.addEventListener("prerenderingchange", start, { once: true });
  else start();
})();
