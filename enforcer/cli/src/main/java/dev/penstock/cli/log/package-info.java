/**
 * Turns access logs into requests in the order of their arrival.
 *
 * <p>A format only says which named field lies where in a line. {@code FieldMapping} knows what the
 * names mean, {@code RequestDecoder} interprets the values, and {@code AccessLogs} sorts the result
 * on disk. Lines are handled as bytes, and only the fields that some policy needs are ever copied.
 */
package dev.penstock.cli.log;
