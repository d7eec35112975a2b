package dev.penstock.cli.replay;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.PolicyOptions;
import dev.penstock.cli.log.AccessLogs;
import dev.penstock.policy.Policy;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "replay",
    description = {
      "Say what policies would have done to logged traffic.",
      "Exits 0, or 1 if --fail-above is not met, or 2 if the call is unusable."
    },
    sortOptions = false,
    abbreviateSynopsis = true)
@SuppressWarnings("NullAway.Init")
public final class ReplayCommand implements Callable<Integer> {
  private static final int MAX_PODS = 1000;

  enum Spread {
    EVEN,
    NONE
  }

  @Spec CommandSpec spec;
  @Mixin PolicyOptions policyOptions;

  @Parameters(
      arity = "1..*",
      paramLabel = "LOG",
      description = "An access log, plain or gzipped, or - for standard input.")
  List<Path> logs;

  @Option(
      names = "--against",
      paramLabel = "OLD",
      description = "Older policies. Shows who is newly refused and who is let off.")
  @Nullable Path against;

  @Option(
      names = "--pods",
      paramLabel = "N",
      description = "Spread the requests over this many pods. Default: 1.")
  int pods = 1;

  @Option(names = "--enforce", description = "Try limits in dry run as if they were enforced.")
  boolean enforce;

  @Option(
      names = "--map",
      paramLabel = "WHAT=FIELD",
      description =
          "Take time, start, request, method, path, query, client, duration, requestBytes,"
              + " responseBytes, header.NAME, claim.NAME, principal or cost.NAME from this field of the log. A duration's"
              + " field may end in :s, :ms, :us or :ns. May be repeated.")
  Map<String, String> mapping = new LinkedHashMap<>();

  @Option(
      names = "--spread",
      paramLabel = "even|none",
      description =
          "Where times are whole seconds, spread a second's requests evenly (the default), or let"
              + " them arrive at once.")
  Spread spread = Spread.EVEN;

  @Option(
      names = "--fail-above",
      paramLabel = "PERCENT",
      description =
          "Exit 1 if more than this share of requests, such as 1%%, is refused (with --against:"
              + " newly refused), or if an enforced limit is not judged.")
  @Nullable String failAbove;

  @Option(names = "--allow-unjudged", description = "Let --fail-above pass what is not judged.")
  boolean allowUnjudged;

  @Option(names = "--json", description = "Print JSON in place of the table.")
  boolean json;

  @Option(names = "--html", paramLabel = "FILE", description = "Also write a page with charts.")
  @Nullable Path html;

  @Override
  public Integer call() throws IOException {
    if (pods < 1 || pods > MAX_PODS) {
      throw new CommandException("--pods must be from 1 to " + MAX_PODS);
    }
    FailureThreshold threshold =
        failAbove == null ? null : FailureThreshold.parse(failAbove, allowUnjudged);
    if (html != null) {
      HtmlReport.requireWritable(html);
    }
    ReplayResult result = replay();
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      JsonReport.write(result, out);
    } else {
      TextReport.write(result, out);
    }
    if (html != null) {
      HtmlReport.write(result, html);
    }
    List<String> failures = threshold == null ? List.of() : threshold.failures(result);
    out.flush();
    failures.forEach(failure -> spec.commandLine().getErr().println("penstock: " + failure));
    return failures.isEmpty() ? 0 : 1;
  }

  private ReplayResult replay() {
    List<Policy> old = against == null ? List.of() : policyOptions.load(against);
    // A change may delete the last policy.
    List<Policy> policies = old.isEmpty() ? policyOptions.load() : policyOptions.loadIfAny();
    List<Policy> all = Stream.concat(policies.stream(), old.stream()).toList();
    PrintWriter terminal =
        ProgressBar.standardErrorIsTerminal()
            ? spec.commandLine().getErr()
            : new PrintWriter(Writer.nullWriter());
    try (var progress = new ProgressBar(terminal, System::nanoTime);
        var traffic =
            new AccessLogs(
                MissingFieldCheck.mappingFor(all, mapping),
                all.stream().map(Policy::trustedProxies).distinct().toList())) {
      progress.begin("Reading", logs.stream().mapToLong(log -> log.toFile().length()).sum());
      logs.stream().distinct().forEach(log -> read(log, traffic, progress));
      var settings = new Replay.Settings(pods, spread == Spread.EVEN, enforce);
      return new Replay(traffic, policies, against == null ? null : old, settings).run(progress);
    } catch (IOException e) {
      throw new CommandException("sorting in " + System.getProperty("java.io.tmpdir"), e);
    }
  }

  private static void read(Path log, AccessLogs traffic, ProgressBar progress) {
    boolean piped = log.toString().equals("-");
    try (InputStream in = piped ? System.in : Files.newInputStream(log)) {
      traffic.read(piped ? "stdin" : log.toString(), progress.watch(in));
    } catch (IOException e) {
      throw new CommandException(log, e);
    }
  }
}
