package dev.penstock.cli.explain;

import static dev.penstock.policy.value.Spelling.quote;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.LimitInputs;
import dev.penstock.cli.common.PolicyOptions;
import dev.penstock.engine.Engine;
import dev.penstock.engine.Explanation;
import dev.penstock.engine.Request;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.queue.Priority;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.WrittenKey;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.value.Spelling;
import dev.penstock.runtime.jwt.JwtVerifier;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "explain",
    description = "Say which limits apply to a request, under which key, and why others do not.")
@SuppressWarnings("NullAway.Init")
public final class ExplainCommand implements Runnable {
  private static final String TOKEN = "[-\\w!#$%&'*+.^`|~]+";
  private static final Pattern HEADER = Pattern.compile("(" + TOKEN + "):(.*)");

  /** As curl reads it. java.net.URI would refuse the odd paths that are most worth explaining. */
  private static final Pattern URL =
      Pattern.compile("(?:[A-Za-z]+://)?(?:[^/?#@]*@)?([^/?#]*)/?([^#]*)(?:#.*)?", Pattern.DOTALL);

  @Spec CommandSpec spec;

  @Mixin PolicyOptions policyOptions;

  @Parameters(index = "0", paramLabel = "METHOD", description = "Such as GET.")
  String method;

  @Parameters(index = "1", paramLabel = "URL", description = "A path, or a URL with its host.")
  String url;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "'Name: value'",
      description = "A header of the request. May be repeated.")
  List<String> headers = new ArrayList<>();

  @Option(
      names = "--client",
      paramLabel = "ADDRESS",
      description = "The address that the request comes from.")
  @Nullable String client;

  @Option(
      names = "--principal",
      paramLabel = "NAME",
      description = "The user that the application has authenticated.")
  @Nullable String principal;

  @Override
  public void run() {
    Request request = request();
    List<Policy> policies = policyOptions.load();
    List<Explanation> explanations = explain(policies, request);

    PrintWriter out = spec.commandLine().getOut();
    describeTokens(policies, explanations, out);
    List<Explanation> applying = explanations.stream().filter(Explanation::applies).toList();
    out.println(applying.isEmpty() ? "No limit applies." : "Applies:");
    applying.forEach(explanation -> describe(explanation, out));
    if (applying.size() < explanations.size()) {
      out.println("Does not apply:");
      explanations.stream()
          .filter(explanation -> !explanation.applies())
          .forEach(
              explanation -> out.println("  " + explanation.id() + ": " + explanation.whyNot()));
    }
    if (client == null && policies.stream().anyMatch(ExplainCommand::usesClientAddress)) {
      out.println("Client addresses matter to these policies. Give one with --client.");
    }
  }

  private static List<Explanation> explain(List<Policy> policies, Request request) {
    var clock = new SimulatedClock(Instant.now());
    var engine = new Engine(clock);
    // A request without a token fetches no keys.
    engine.useTokenVerifier(
        (issuers, token, _) ->
            CompletableFuture.completedFuture(JwtVerifier.verifyOnce(clock, issuers, token)));
    engine.apply(policies);
    return engine.explain(request);
  }

  private static void describeTokens(
      List<Policy> policies, List<Explanation> all, PrintWriter out) {
    for (Policy policy : policies) {
      List<TokenVerdict> tokens =
          all.stream()
              .filter(each -> each.id().policy().equals(policy.name()))
              .findFirst()
              .map(Explanation::tokens)
              .orElse(List.of());
      if (tokens.isEmpty() && !policy.jwt().isEmpty()) {
        out.println("No token for " + policy.name() + ", so the request has no claims.");
      }
      for (TokenVerdict token : tokens) {
        switch (token) {
          case TokenVerdict.Rejected(String reason) ->
              out.println("A token does not count for " + policy.name() + ": " + reason);
          case TokenVerdict.Claims(String issuer, Map<String, Object> values) -> {
            out.println("A token from " + issuer + " counts for " + policy.name() + ":");
            new TreeMap<>(values)
                .forEach(
                    (name, value) ->
                        out.println("  " + Spelling.printable(name + ": " + value, 200)));
          }
        }
      }
    }
  }

  private static boolean usesClientAddress(Policy policy) {
    return policy.limits().stream()
        .anyMatch(limit -> LimitInputs.of(policy, limit).clientAddress());
  }

  private static void describe(Explanation explanation, PrintWriter out) {
    boolean dry = explanation.mode() == Mode.DRY_RUN;
    out.println("  " + explanation.id() + (dry ? " (dry run)" : ""));
    String key = explanation.key();
    if (key != null) {
      boolean shared = key.equals(WrittenKey.NONE_TEXT);
      String from = LimitDescription.of(explanation.limit().key());
      out.println(
          "    key: " + key + (shared ? ", shared, for want of a single " : ", from ") + from);
      explanation
          .otherKeys()
          .forEach(other -> out.println("    also charged to the key: " + other));
    }
    if (explanation.keyNote() != null) {
      out.println("    " + explanation.keyNote());
    }
    LimitDescription.of(explanation.limit().rule(), explanation.override())
        .forEach(term -> out.println("    " + term));
    if (explanation.priority() != Priority.NORMAL) {
      out.println("    priority: " + explanation.priority().name().toLowerCase(Locale.ROOT));
    }
  }

  private Request request() {
    Matcher parts = URL.matcher(url);
    if (!method.matches(TOKEN) || !parts.matches()) {
      throw new CommandException(
          quote(method) + " is not an HTTP method; give the method, then the URL");
    }
    Map<String, List<String>> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String written : headers) {
      Matcher header = HEADER.matcher(written);
      if (!header.matches()) {
        throw new CommandException(quote(written) + " is not a header; write 'Name: value'");
      }
      values
          .computeIfAbsent(header.group(1), name -> new ArrayList<>())
          .add(header.group(2).strip());
    }
    values.keySet().removeIf(name -> name.toLowerCase(Locale.ROOT).startsWith("penstock-"));
    String host = parts.group(1);
    if (!url.contains("://") && !host.matches("|localhost|.*[.:].*")) {
      throw new CommandException(
          quote(url) + " is neither a URL nor a path; did you mean " + quote("/" + url) + "?");
    }
    if (!host.isEmpty()) {
      values.putIfAbsent("Host", List.of(host));
    }
    IpAddress peer = client == null ? null : IpAddress.parse(client);
    if (client != null && peer == null) {
      throw new CommandException("--client: " + quote(client) + " is not an IP address");
    }
    return new SimpleRequest(method, "/" + parts.group(2), values, peer, principal);
  }
}
