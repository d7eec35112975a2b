package dev.penstock.e2e.demo;

import java.io.PrintWriter;

/** Prints the demo. A claim is printed only by checking it. */
final class Narrator {
  private static final int INDENT = 3;

  private final PrintWriter out;
  private int chapters;

  Narrator(PrintWriter out) {
    this.out = out;
  }

  void chapter(String title) {
    out.printf("%n%d. %s%n%n", ++chapters, title);
  }

  void say(String text) {
    out.print(text.indent(INDENT));
    out.flush();
  }

  void show(String command, String output) {
    say("\n$ " + command + "\n" + output + "\n");
  }

  void check(String claim, Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new IllegalStateException(claim + ": expected " + expected + ", but saw " + actual);
    }
    say("[ok] " + claim);
  }
}
