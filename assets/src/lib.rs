//! The stock game of Throng, embedded.
