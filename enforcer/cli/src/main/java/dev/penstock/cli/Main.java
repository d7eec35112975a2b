package dev.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.run.SidecarCommand;
import dev.penstock.cli.run.SidecarOptions;
import dev.penstock.cli.run.SidecarProcess;
import dev.penstock.cli.run.TrainCommand;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/**
 * The {@code penstock} command.
 *
 * <p>A well-formed call of {@code run} or {@code pod} starts without picocli, whose classes are of
 * too old a version for the AOT cache and would slow every sidecar's start. {@link Commands} takes
 * all other calls.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    if (List.of(args).equals(List.of("train"))) {
      TrainCommand.run();
      System.exit(0);
    }
    var out = new PrintWriter(System.out, true, UTF_8);
    var err = new PrintWriter(System.err, true, UTF_8);
    System.exit(execute(out, err, args));
  }

  static int execute(PrintWriter out, PrintWriter err, String... args) {
    SidecarCommand sidecar = args.length > 0 ? SidecarCommand.named(args[0]) : null;
    SidecarOptions options =
        sidecar == null ? null : sidecar.parse(List.of(args).subList(1, args.length));
    try {
      return options != null ? SidecarProcess.run(options) : Commands.execute(out, err, args);
    } catch (CommandException e) {
      return e.report(err);
    } finally {
      out.flush();
      err.flush();
    }
  }
}
