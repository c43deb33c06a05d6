// The elder blesses those who go to the crypt.

fn on_accept() {
    this.buff("blessed");
}
