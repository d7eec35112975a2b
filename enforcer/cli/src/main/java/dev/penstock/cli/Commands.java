package dev.penstock.cli;

import dev.penstock.cli.check.CheckCommand;
import dev.penstock.cli.check.SchemaCommand;
import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.explain.ExplainCommand;
import dev.penstock.cli.replay.ReplayCommand;
import dev.penstock.cli.run.SidecarCommand;
import dev.penstock.cli.run.SidecarCommandSpec;
import dev.penstock.policy.value.Spelling;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The subcommands, as picocli parses, explains and runs them. */
final class Commands {
  private static final List<String> LISTED =
      List.of("run", "check", "explain", "replay", "schema", "completion", "help");

  private Commands() {}

  static int execute(PrintWriter out, PrintWriter err, String... args) {
    return commandLine(args.length > 0 ? args[0] : "")
        .setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(Commands::explainMisuse)
        .setExecutionExceptionHandler(Commands::explainFailure)
        .execute(args);
  }

  private static CommandLine commandLine(String called) {
    CommandSpec root = CommandSpec.create().name("penstock").mixinStandardHelpOptions(true);
    root.version("penstock " + Commands.class.getPackage().getImplementationVersion());
    root.usageMessage()
        .description("Throttling for Kubernetes workloads: policies in Git, enforced in every pod.")
        .footer("%nbin/penstock also has the commands demo, operator, image, bench and measure.");
    // Each subcommand takes time to load, so a call gets only its own unless it lists the others.
    boolean alone = !List.of("completion", "help").contains(called) && command(called) != null;
    for (String name : alone ? List.of(called) : LISTED) {
      var subcommand = new CommandLine(Objects.requireNonNull(command(name)));
      if (!name.equals("help")) {
        subcommand.getCommandSpec().addOption(helpOption());
      }
      root.addSubcommand(name, subcommand);
    }
    return new CommandLine(root);
  }

  private static OptionSpec helpOption() {
    return OptionSpec.builder("-h", "--help")
        .usageHelp(true)
        .description("Show this help.")
        .build();
  }

  private static @Nullable Object command(String name) {
    return switch (name) {
      case "run" -> new SidecarCommandSpec(SidecarCommand.RUN).spec();
      case "pod" -> new SidecarCommandSpec(SidecarCommand.POD).spec();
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
    if (e instanceof CommandException failure) {
      return failure.report(command.getErr());
    }
    throw e;
  }
}
