//! The services of a Throng realm and the bus between them.
