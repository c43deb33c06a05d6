//! The terrain's behaviour, filed by topic.

mod bake_cost;
mod baking;
mod gltf_colliders;
mod gltf_import;
mod gltf_scenes;
mod heartland;
mod hints;
mod movement;
mod obj_import;
mod paths;
mod pieces;
mod placement;
mod real_maps;
mod roaming;
mod scene;
mod sight;
mod stock_maps;
mod storage;
mod support;
