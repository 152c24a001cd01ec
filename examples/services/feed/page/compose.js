import { $, Problem, el, onSubmit, randomKey, request, toast } from "./base.js";
import { call, deletePost } from "./client.js";
import { retrying } from "./refresh.js";

const maxPhotos = 4;
const form = $("#compose");

let photos = []; // {file, preview, id}, with an id once uploaded
let key = randomKey(); // names the draft through all its edits, so that it makes at most one post
let unanswered = []; // the versions that were sent under key, and may have been posted

function setPhotos(next) {
  for (const photo of photos) if (!next.includes(photo)) URL.revokeObjectURL(photo.preview);
  photos = next;
  form.dispatchEvent(new Event("input")); // which clears an old error
  $("#previews").hidden = photos.length === 0;
  $("#previews").replaceChildren(...photos.map((photo) => {
    const onclick = () => form.ariaBusy || setPhotos(photos.filter((other) => other !== photo));
    return el("button", { type: "button", "aria-label": `Remove ${photo.file.name}`, onclick }, el("img", { src: photo.preview, alt: "" }));
  }));
}

// upload sends a file straight to storage. The signed URL is its only credential.
async function upload(file) {
  const { media_id, upload_url } = await call("POST", "/media/upload-url", { json: { size: file.size } });
  await request("PUT", upload_url, { body: file });
  return media_id;
}

const create = (json) => call("POST", "/posts", { json, headers: { "Idempotency-Key": key } });

function uploadAgain() {
  for (const photo of photos) photo.id = undefined;
}

async function send(caption) {
  for (const [i, photo] of photos.entries()) {
    $("#progress").textContent = `Uploading ${i + 1} of ${photos.length}…`;
    photo.id ??= await upload(photo.file);
  }
  $("#progress").replaceChildren();
  const json = { caption, media_ids: photos.map((photo) => photo.id) };
  try {
    return (await create(json)).post_id;
  } catch (error) {
    if (error.status === 0 || error.status >= 500) unanswered.push(json);
    if (error.status === 400 && error.field !== "caption") uploadAgain(); // they may have expired
    throw error;
  }
}

// findEarlier returns the id of the post that key has made. The service answers only the version that made it.
async function findEarlier() {
  for (const json of unanswered) {
    const made = await create(json).catch((error) => error.status !== 409 && Promise.reject(error));
    if (made) return made.post_id;
  }
}

// ask opens a dialog, and returns the value of the button that closes it.
function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

// publish posts the draft and calls show with each post that it has made. If the answer to an
// earlier version was lost and that was posted, the user chooses what becomes of it.
async function publish(caption, show) {
  try {
    const id = await send(caption);
    form.reset();
    show(id);
  } catch (error) {
    const earlier = error.status === 409 && await findEarlier();
    if (!earlier) throw error;
    const choice = await ask($("#earlier"));
    if (choice === "replace") await deletePost(earlier);
    else show(earlier);
    [key, unanswered] = [randomKey(), []];
    uploadAgain(); // the earlier post took them
    if (choice) await publish(caption, show);
  }
}

form.onreset = () => {
  [key, unanswered] = [randomKey(), []];
  setPhotos([]);
};
$("#add-photos").onclick = () => form.ariaBusy || $("#files").click();
$("#files").onchange = ({ target }) => {
  const room = maxPhotos - photos.length;
  if (target.files.length > room) toast(`A post holds up to ${maxPhotos} photos.`);
  setPhotos([...photos, ...[...target.files].slice(0, room).map((file) => ({ file, preview: URL.createObjectURL(file) }))]);
  target.value = "";
};

/** Calls posted with each post that the form makes. A refusal keeps the draft. */
export function onPost(posted) {
  const show = (id) => retrying(() => call("GET", `/posts/${id}`)).then(posted, (error) => toast(error.message));
  onSubmit(form, async ({ caption }) => {
    if (!caption.trim() && photos.length === 0) throw new Problem(400, "Write something or add a photo.");
    form.caption.readOnly = true;
    try {
      await publish(caption.trim(), show);
    } finally {
      form.caption.readOnly = false;
      $("#progress").replaceChildren();
    }
  });
}
