package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Charges a response's body before it is written, and takes reported costs out of its head. */
final class MeteredResponse extends HttpServletResponseWrapper {
  private final HttpServletRequest request;
  private final Permit permit;
  private final RequestCharges charges;
  private volatile boolean refused;
  private volatile boolean blocking = true;
  private @Nullable CostHeader cost;
  private @Nullable Supplier<Map<String, String>> trailerSupplier;
  private Map<String, String> trailers = Map.of();

  MeteredResponse(HttpServletRequest request, HttpServletResponse response, Permit permit) {
    super(response);
    this.request = request;
    this.permit = permit;
    this.charges = permit.charges();
  }

  static void write(HttpServletResponse response, Refusal refusal) throws IOException {
    response.setStatus(refusal.status());
    refusal.headers().forEach(response::setHeader);
    response.setContentLength(refusal.body().length);
    response.getOutputStream().write(refusal.body());
  }

  /**
   * Puts the refusal in the place of a response that may have been wrapped again since.
   *
   * @throws RefusedException if the response has begun, so that the container breaks it off
   */
  static void replace(HttpServletResponse response, Refusal refusal) throws IOException {
    ServletResponse inner = response;
    while (!(inner instanceof MeteredResponse) && inner instanceof ServletResponseWrapper wrapper) {
      inner = wrapper.getResponse();
    }
    if (!(inner instanceof MeteredResponse metered) || !metered.refuse(refusal)) {
      throw new RefusedException(refusal);
    }
  }

  /** Stops or pauses the caller, as a charge of bytes demands. */
  void stopOrPause(@Nullable Refusal stop) throws IOException {
    // An asynchronous response that has begun cannot be broken off, and cut it would look whole.
    if (stop != null && (refuse(stop) || !request.isAsyncStarted())) {
      permit.stopOn(stop);
    }
    try {
      permit.pause();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while being paced");
    }
  }

  /** Returns false if it is too late. */
  private boolean refuse(Refusal refusal) throws IOException {
    if (!refused && !isCommitted()) {
      refused = true;
      HttpServletResponse response = (HttpServletResponse) getResponse();
      resetForRefusal(response);
      write(response, refusal);
      response.flushBuffer();
    }
    return refused;
  }

  /** Only a full reset frees a response from its writer, and that drops every header. */
  private static void resetForRefusal(HttpServletResponse response) {
    Map<String, List<String>> kept = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : response.getHeaderNames()) {
      if (!ReplacedResponse.loses(name)) {
        kept.put(name, List.copyOf(response.getHeaders(name)));
      }
    }
    response.reset();
    kept.forEach(
        (name, values) -> {
          // Set first, since some containers keep a few headers through a reset.
          values.stream().limit(1).forEach(value -> response.setHeader(name, value));
          values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
  }

  /** Returns whether a charge has stopped the request, and the refusal is now its response. */
  boolean refuseIfStopped() throws IOException {
    Refusal stop = permit.stop();
    return stop != null && refuse(stop);
  }

  // These commit the response, after which it could not become the refusal.

  @Override
  public void sendError(int status) throws IOException {
    if (!refuseIfStopped()) {
      super.sendError(status);
    }
  }

  @Override
  public void sendError(int status, String message) throws IOException {
    if (!refuseIfStopped()) {
      super.sendError(status, message);
    }
  }

  @Override
  public void sendRedirect(String location) throws IOException {
    if (!refuseIfStopped()) {
      super.sendRedirect(location);
    }
  }

  @Override
  public void flushBuffer() throws IOException {
    if (!refuseIfStopped()) {
      super.flushBuffer();
    }
  }

  @Override
  public void setHeader(String name, String value) {
    if (!tookCost(name, value, true)) {
      super.setHeader(name, value);
    }
  }

  @Override
  public void addHeader(String name, String value) {
    if (!tookCost(name, value, false)) {
      super.addHeader(name, value);
    }
  }

  @Override
  public synchronized void setTrailerFields(@Nullable Supplier<Map<String, String>> supplier) {
    super.setTrailerFields(supplier == null ? null : this::takeTrailers);
    trailerSupplier = supplier;
  }

  /**
   * Charges the trailers' costs, once. The container never asks for them if the client has left.
   */
  synchronized Map<String, String> takeTrailers() {
    Supplier<Map<String, String>> supplier = trailerSupplier;
    trailerSupplier = null;
    if (supplier != null) {
      trailers = new LinkedHashMap<>(Objects.requireNonNullElse(supplier.get(), Map.of()));
      trailers.entrySet().removeIf(field -> tookCost(field.getKey(), field.getValue(), false));
    }
    return trailers;
  }

  private boolean tookCost(String name, @Nullable String value, boolean replaces) {
    boolean isCost = RequestCharges.COST_HEADER.equalsIgnoreCase(name);
    if (isCost && value != null && charges.isMetered()) {
      cost = cost != null ? cost : new CostHeader(charges);
      if (replaces) {
        cost.clear();
      }
      cost.add(value);
    }
    return isCost;
  }

  @Override
  public ServletOutputStream getOutputStream() throws IOException {
    return charges.isMetered() ? new Bytes(super.getOutputStream()) : super.getOutputStream();
  }

  @Override
  public PrintWriter getWriter() throws IOException {
    PrintWriter writer = super.getWriter();
    if (!charges.isMetered()) {
      return writer;
    }
    return new PrintWriter(new Text(writer, Charset.forName(getCharacterEncoding()))) {
      @Override
      public boolean checkError() {
        return super.checkError() || writer.checkError();
      }
    };
  }

  private final class Bytes extends ServletOutputStream {
    private final ServletOutputStream out;

    Bytes(ServletOutputStream out) {
      this.out = out;
    }

    @Override
    public void write(int oneByte) throws IOException {
      stopOrPause(charges.responseBytes(1));
      out.write(oneByte);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int done = 0; done < length; ) {
        // A stream that does not block takes one write each time that it is ready.
        int slice = blocking ? Math.min(length - done, charges.sliceBytes()) : length;
        stopOrPause(charges.responseBytes(slice));
        out.write(bytes, offset + done, slice);
        done += slice;
      }
    }

    @Override
    public void flush() throws IOException {
      if (mayGoOn()) {
        out.flush();
      }
    }

    @Override
    public void close() throws IOException {
      if (mayGoOn()) {
        out.close();
      }
    }

    @Override
    public boolean isReady() {
      return out.isReady();
    }

    @Override
    public void setWriteListener(WriteListener listener) {
      blocking = false;
      out.setWriteListener(listener);
    }
  }

  /** A servlet that closes its stream on the way out of a stop would make the response whole. */
  private boolean mayGoOn() {
    return permit.stop() == null;
  }

  private final class Text extends Writer {
    private final Writer out;
    private final Charset charset;

    Text(Writer out, Charset charset) {
      this.out = out;
      this.charset = charset;
    }

    @Override
    public void write(char[] text, int offset, int length) throws IOException {
      for (int done = 0; done < length; ) {
        int slice = Math.min(length - done, charges.sliceBytes());
        stopOrPause(
            charges.responseBytes(
                charset.encode(CharBuffer.wrap(text, offset + done, slice)).limit()));
        out.write(text, offset + done, slice);
        done += slice;
      }
    }

    @Override
    public void flush() throws IOException {
      if (mayGoOn()) {
        out.flush();
      }
    }

    @Override
    public void close() throws IOException {
      if (mayGoOn()) {
        out.close();
      }
    }
  }
}
