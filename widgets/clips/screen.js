import { blobUrl, h } from "../common/dom.js";

/** A video with the face that is meant outlined. `box` is in fractions of the picture; `boxed`, the seconds it holds for. */
export function videoScreen(bytes, box, boxed = [0, Infinity]) {
  const video = h("video", { src: blobUrl(bytes, "video/mp4"), playsinline: "" });
  const element = h("div.ps-screen", {}, video);
  video.addEventListener("loadedmetadata", () => element.style.setProperty("--shape", video.videoWidth / video.videoHeight || 1));
  if (box) {
    const outline = h("div.ps-outline");
    ["--x", "--y", "--width", "--height"].forEach((name, side) => element.style.setProperty(name, box[side]));
    const last = boxed[1] > boxed[0] ? boxed[1] - 0.1 : Infinity; // a clip's last frame may be of the next shot; a photo has one
    const place = () => (outline.hidden = video.currentTime < boxed[0] - 0.05 || video.currentTime > last);
    video.addEventListener("timeupdate", place);
    place();
    element.append(outline);
  }
  return {
    element,
    video,
    play: () => video.play().catch(() => (video.controls = true)), // the browser may want a click first
    close() {
      const url = video.src;
      video.removeAttribute("src");
      video.load();
      element.remove();
      URL.revokeObjectURL(url);
    },
  };
}

// One voice at a time, whichever widget it comes from.
export function silenceOthers({ target }) {
  for (const video of document.querySelectorAll(".ps-screen video")) if (video !== target) video.pause();
}
