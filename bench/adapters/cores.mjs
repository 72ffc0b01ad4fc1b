/** Makes the page report `cores`, for peers that size their pools by it. Returns a note saying so. */
export function reportCores(cores) {
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: cores });
  return `the page reports ${cores} cores to it`;
}
