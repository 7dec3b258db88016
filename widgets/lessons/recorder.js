import { errorBox, h, request } from "../common/dom.js";

const COUNTDOWN = 2; // seconds in which to get ready, and for the camera to find its exposure
const REASONS = {
  NotAllowedError: "The browser was not allowed to use the camera and the microphone. Allow both for this page, in the address bar and in the system's privacy settings.",
  NotFoundError: "The browser finds no camera, or no microphone. This needs both.",
  NotReadableError: "The camera or the microphone cannot be started. Is another program using it?",
};

function obstacle() {
  if (!isSecureContext) return "A browser lends its camera only to a page on localhost or HTTPS. Open this one on the computer that runs it.";
  return navigator.mediaDevices?.getUserMedia && window.MediaRecorder ? "" : "This browser, or this editor's notebook view, cannot record. Open the page in JupyterLab or with personsearch demo.";
}

function render({ model, el }) {
  const name = h("input", { type: "text", maxlength: 60, autocomplete: "off", "data-lm-suppress-shortcuts": true });
  const buttons = [
    h("button.ps-button.ps-primary", { onclick: () => record(name.value.trim()) }, "Record a clip"),
    h("button.ps-button", { onclick: () => record(null) }, "Record a query"),
  ];
  const [mirror, status] = [h("video", { hidden: "", playsinline: "" }), h("span.ps-note", { role: "status" })];
  const refusal = h("div.ps-error", { role: "alert" }, obstacle());
  const enable = (on) => buttons.forEach((button) => (button.disabled = !on));
  const release = () => mirror.srcObject?.getTracks().forEach((track) => track.stop());
  let gone = false;

  async function count(seconds, words) {
    for (let left = seconds; left > 0 && !gone; left--) {
      status.textContent = `${words} ${left} s`;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }

  async function record(person) {
    refusal.textContent = person === null || /^[\p{L}\p{N}]/u.test(person) ? "" : "First type a name, starting with a letter or a digit.";
    if (refusal.textContent) return name.focus();
    enable(false);
    try {
      status.textContent = "Asking for the camera";
      // What a browser does to a call would change the voice from clip to clip.
      const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
      const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 }, audio });
      Object.assign(mirror, { srcObject: stream, muted: true, hidden: false, autoplay: true });
      await count(COUNTDOWN, "Face the camera. Recording starts in");
      const recorder = new MediaRecorder(stream, { videoBitsPerSecond: 1_500_000 });
      const recorded = new Promise((resolve, reject) => Object.assign(recorder, { ondataavailable: resolve, onerror: ({ error }) => reject(error) }));
      recorder.start();
      mirror.dataset.recording = true;
      await count(model.get("seconds"), "Recording. Keep talking for");
      recorder.stop();
      const { data } = await recorded;
      if (!gone) request(model, "recording", { person, mp4: data.type.includes("mp4") }, [await data.arrayBuffer()]);
    } catch (error) {
      refusal.textContent = REASONS[error.name] ?? `The recording failed: ${error.message}`;
    } finally {
      release();
      [mirror.hidden, mirror.dataset.recording, status.textContent] = [true, false, ""];
      enable(true);
    }
  }

  enable(!obstacle());
  el.append(h("div.ps-camera", {}, h("label", {}, "Name", name), ...buttons, status), mirror, refusal, errorBox(model));
  return () => {
    gone = true;
    release();
  };
}

export default { render };
