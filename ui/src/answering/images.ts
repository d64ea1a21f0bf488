export function imagesIn(transfer: DataTransfer | null) {
  return [...(transfer?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
}

export function base64(file: File) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
