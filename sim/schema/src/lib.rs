//! What enters and leaves the Throng simulation: ids, schemas, commands and frames.
