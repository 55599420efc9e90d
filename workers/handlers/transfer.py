from annotation.jobs.working import Handler
from annotation.transfer import upload_steps, uploads

HANDLERS: dict[str, Handler] = {
    uploads.READ.name: upload_steps.read_files,
    uploads.CHECK.name: upload_steps.check_uploaded_photos,
    uploads.PREVIEW.name: upload_steps.preview,
    uploads.STORE.name: upload_steps.store_uploaded_photos,
    uploads.PUBLISH.name: upload_steps.publish_upload,
}
