package dev.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.cli.check.CheckCommand;
import dev.penstock.cli.check.SchemaCommand;
import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.explain.ExplainCommand;
import dev.penstock.cli.replay.ReplayCommand;
import dev.penstock.cli.run.PodCommand;
import dev.penstock.cli.run.RunCommand;
import dev.penstock.cli.run.TrainCommand;
import dev.penstock.policy.value.Spelling;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code penstock} command. */
public final class Main {
  private static final List<String> COMMANDS =
      List.of("run", "check", "explain", "replay", "schema", "completion", "help");

  private static final List<String> ABOUT_THE_OTHERS = List.of("completion", "help");

  private Main() {}

  public static void main(String[] args) {
    System.exit(
        execute(
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            args));
  }

  static int execute(PrintWriter out, PrintWriter err, String... args) {
    int status =
        commandLine(args.length > 0 ? args[0] : "")
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler(Main::explainMisuse)
            .setExecutionExceptionHandler(Main::explainFailure)
            .execute(args);
    out.flush();
    err.flush();
    return status;
  }

  /** Builds only the subcommand that is called: each costs start-up time to load and inspect. */
  private static CommandLine commandLine(String firstArgument) {
    CommandSpec root = CommandSpec.create().name("penstock").mixinStandardHelpOptions(true);
    root.version("penstock " + Main.class.getPackage().getImplementationVersion());
    root.usageMessage()
        .description("Throttling for Kubernetes workloads: policies in Git, enforced in every pod.")
        .footer("%nbin/penstock also has the commands demo, operator, image, bench and measure.");
    var commandLine = new CommandLine(root);
    Object called = command(firstArgument);
    if (called != null && !ABOUT_THE_OTHERS.contains(firstArgument)) {
      return commandLine.addSubcommand(firstArgument, called);
    }
    COMMANDS.forEach(name -> commandLine.addSubcommand(name, command(name)));
    return commandLine;
  }

  private static @Nullable Object command(String name) {
    return switch (name) {
      case "run" -> new RunCommand();
      case "pod" -> new PodCommand();
      case "train" -> new TrainCommand();
      case "check" -> new CheckCommand();
      case "explain" -> new ExplainCommand();
      case "replay" -> new ReplayCommand();
      case "schema" -> new SchemaCommand();
      case "completion" -> new CompletionCommand();
      case "help" -> new CommandLine.HelpCommand();
      default -> null;
    };
  }

  private static int explainMisuse(ParameterException e, String[] args) {
    CommandLine command = e.getCommandLine();
    PrintWriter err = command.getErr();
    if (args.length == 0) {
      command.usage(err);
      return ExitCode.USAGE;
    }
    boolean noSuchCommand =
        command.getParent() == null
            && e instanceof UnmatchedArgumentException
            && !args[0].startsWith("-");
    err.println(
        "penstock: "
            + (noSuchCommand ? Spelling.quote(args[0]) + " is not a command" : e.getMessage()));
    UnmatchedArgumentException.printSuggestions(e, err);
    err.println("See " + command.getCommandSpec().qualifiedName() + " --help.");
    return ExitCode.USAGE;
  }

  private static int explainFailure(Exception e, CommandLine command, ParseResult parsed)
      throws Exception {
    if (!(e instanceof CommandException)) {
      throw e;
    }
    command.getErr().println("penstock: " + e.getMessage());
    return ExitCode.USAGE;
  }
}
