package dev.penstock.engine.match;

import dev.penstock.policy.address.IpAddress;
import org.jspecify.annotations.Nullable;

/** The request being decided, with what is worked out from it on first use. Reusable. */
@SuppressWarnings("NullAway.Init") // Nothing is called before set.
public final class ParsedRequest {
  private final PathReadings readings = new PathReadings();
  private final RequestHeaders headers = new RequestHeaders();
  private final RequestTokens tokens = new RequestTokens(this);
  private final ParameterValues queryValues = new ParameterValues();
  private final MethodReadings methods = new MethodReadings();
  private RequestHead request;
  private boolean pathRead;
  private boolean methodsRead;
  private @Nullable CallerIdentity clientKnownFor;
  private @Nullable IpAddress client;

  public void set(RequestHead request) {
    this.request = request;
    pathRead = false;
    clientKnownFor = null;
    methodsRead = false;
    headers.set(request);
    tokens.clear();
  }

  /** Lets go of the request, and of all that was worked out from it. */
  public void replace(RequestHead blank) {
    set(blank);
    readings.clear();
  }

  /** The most memory that this takes, apart from the request itself. */
  public long memoryBytes() {
    return 2L * readings.count() * request.target().length()
        + methods.memoryBytes()
        + queryValues.memoryBytes()
        + tokens.memoryBytes();
  }

  public RequestHead request() {
    return request;
  }

  public RequestHeaders headers() {
    return headers;
  }

  MethodReadings methods() {
    if (!methodsRead) {
      methods.read(request, headers);
      methodsRead = true;
    }
    return methods;
  }

  /** Whether this is a browser's CORS preflight, and nothing that an application would act on. */
  public boolean isCorsPreflight() {
    return request.method().equals("OPTIONS")
        && headers.has("origin")
        && headers.has("access-control-request-method")
        && !request.hasBody()
        && methods().count() == 1;
  }

  public PathReadings paths() {
    if (!pathRead) {
      readings.read(request.target());
      pathRead = true;
    }
    return readings;
  }

  public RequestTokens tokens() {
    return tokens;
  }

  /** Empty, and valid until the next call. */
  ParameterValues queryValues() {
    queryValues.clear();
    return queryValues;
  }

  /** See {@link ClientAddresses#of}. */
  public @Nullable IpAddress client(CallerIdentity identity) {
    if (!identity.equals(clientKnownFor)) {
      client = ClientAddresses.of(request.peer(), headers, identity);
      clientKnownFor = identity;
    }
    return client;
  }
}
