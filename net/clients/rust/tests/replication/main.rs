//! A mirror and real replicas, joined by links that lose, repeat and reorder.

mod budget;
mod convergence;
mod festival;
mod ground;
mod interest;
mod smoothness;
mod stage;
