package dev.penstock.cli.common;

import dev.penstock.policy.read.PolicyFiles;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;

/** A command cannot work with what it was given. Its message is all the user sees; it exits 2. */
public final class CommandException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CommandException(String message) {
    super(message);
  }

  public CommandException(Object file, IOException cause) {
    super(describe(file, cause), cause);
  }

  /** Prints the message, and returns the exit status. */
  public int report(PrintWriter err) {
    err.println("penstock: " + getMessage());
    return 2;
  }

  private static String describe(Object file, IOException cause) {
    return (cause instanceof FileSystemException named ? named.getFile() : file)
        + ": "
        + PolicyFiles.why(cause);
  }
}
