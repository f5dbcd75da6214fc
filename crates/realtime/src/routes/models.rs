//! `/v1/models`, by which applications check a connection. Any name reaches the same engines.

use axum::Json;
use axum::extract::Path;
use serde_json::{Value, json};

pub(super) const OWN_NAME: &str = "riposte";

pub(super) async fn list() -> Json<Value> {
    // Some applications offer only the names that they know.
    let data = [OWN_NAME, "gpt-realtime", "whisper-1", "tts-1"].map(model);
    Json(json!({"object": "list", "data": data}))
}

pub(super) async fn retrieve(Path(id): Path<String>) -> Json<Value> {
    Json(model(&id))
}

fn model(id: &str) -> Value {
    json!({"id": id, "object": "model", "created": 0, "owned_by": OWN_NAME})
}
