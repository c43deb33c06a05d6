//! Meshes, navigation, sight and the movement step of Throng.
